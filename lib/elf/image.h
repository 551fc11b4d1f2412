/* The layout of an ELF file: its segments and sections, every access bounded by the file.
 *
 * Only files of our own class and byte order are read, so tables are used where they lie. That
 * leaves libelf nothing to convert, and loading it would slow every srun and slurmstepd. */
#ifndef HPCCHECK_IMAGE_H
#define HPCCHECK_IMAGE_H

#include <link.h>

#include "elf/object.h"

typedef ElfW(Phdr) elf_segment;
typedef ElfW(Shdr) elf_section;
typedef ElfW(Addr) elf_address;

struct image {
    struct span file;
    const elf_segment *segments;
    size_t segment_count;
    /* Checked to lie in the file, but not touched until a section is asked for. */
    const elf_section *sections;
    size_t section_count;
    size_t names_section;
};

/* The bytes must be aligned as malloc's are. */
enum object_status image_open(struct span bytes, struct image *image);

/* These give an empty span for what is absent, misaligned or out of bounds. */

struct span span_part(struct span whole, uint64_t offset, uint64_t size, size_t alignment);
/* From a virtual address to the end of its segment. */
struct span image_at(const struct image *image, uint64_t address, size_t alignment);
struct span image_section_bytes(const struct image *image, const char *name, size_t alignment);

/* NULL if the file holds no section of that name. */
const elf_section *image_section(const struct image *image, const char *name);

/* A string table is usable if it ends in a NUL: then every offset in it starts a string. */
static inline struct span string_table(struct span table)
{
    return table.size > 0 && table.bytes[table.size - 1] == '\0' ? table : (struct span){0};
}

static inline const char *string_table_at(struct span table, uint64_t offset)
{
    return offset < table.size ? table.bytes + offset : NULL;
}

#endif
