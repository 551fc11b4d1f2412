#include "elf/image.h"

#include <string.h>

typedef ElfW(Ehdr) elf_header;

/* The header of whatever this code is linked into; the linker defines it. */
extern const elf_header own_header __asm__("__ehdr_start") __attribute__((visibility("hidden")));

struct span span_part(struct span whole, uint64_t offset, uint64_t size, size_t alignment)
{
    if (!whole.bytes || offset > whole.size || size > whole.size - offset ||
        offset % alignment != 0)
        return (struct span){0};
    return (struct span){whole.bytes + offset, size};
}

static const void *table_at(struct span file, uint64_t offset, uint16_t count, size_t entry_size)
{
    return span_part(file, offset, (uint64_t)count * entry_size, sizeof(elf_address)).bytes;
}

/* The escapes for more than 65,279 segments or sections occur only in core and object files. */
static bool counts_are_plain(const elf_header *header)
{
    return header->e_phnum > 0 && header->e_phnum != PN_XNUM &&
           header->e_phentsize == sizeof(elf_segment) &&
           (header->e_shnum > 0 || header->e_shoff == 0);
}

static bool segments_are_whole(const struct image *image)
{
    for (size_t i = 0; i < image->segment_count; i++) {
        const elf_segment *segment = &image->segments[i];
        if (segment->p_filesz > 0 &&
            !span_part(image->file, segment->p_offset, segment->p_filesz, 1).bytes)
            return false;
    }
    return true;
}

enum object_status image_open(struct span bytes, struct image *image)
{
    const elf_header *header = (const void *)bytes.bytes;

    if (bytes.size < SELFMAG || memcmp(bytes.bytes, ELFMAG, SELFMAG) != 0)
        return OBJECT_NOT_ELF;
    if (bytes.size < sizeof *header)
        return OBJECT_DAMAGED;
    if (header->e_ident[EI_CLASS] != own_header.e_ident[EI_CLASS] ||
        header->e_ident[EI_DATA] != own_header.e_ident[EI_DATA] ||
        header->e_machine != own_header.e_machine)
        return OBJECT_FOREIGN;
    if ((header->e_type != ET_EXEC && header->e_type != ET_DYN) ||
        header->e_ident[EI_VERSION] != EV_CURRENT || !counts_are_plain(header))
        return OBJECT_DAMAGED;

    *image = (struct image){
        .file = bytes,
        .segments = table_at(bytes, header->e_phoff, header->e_phnum, sizeof(elf_segment)),
        .segment_count = header->e_phnum,
        .sections = table_at(bytes, header->e_shoff, header->e_shnum, sizeof(elf_section)),
        .section_count = header->e_shoff > 0 ? header->e_shnum : 0,
        .names_section = header->e_shstrndx,
    };
    return image->segments && image->sections && segments_are_whole(image) ? OBJECT_OK
                                                                           : OBJECT_DAMAGED;
}

/* patchelf leaves tables that run on into the next segment, which follows it in the file too. */
static uint64_t size_with_sequels(const struct image *image, size_t index)
{
    const elf_segment *first = &image->segments[index];
    uint64_t size = first->p_filesz;

    for (size_t i = index + 1; i < image->segment_count; i++) {
        const elf_segment *next = &image->segments[i];
        if (next->p_type == PT_LOAD && next->p_vaddr == first->p_vaddr + size &&
            next->p_offset == first->p_offset + size)
            size += next->p_filesz;
    }
    return size;
}

struct span image_at(const struct image *image, uint64_t address, size_t alignment)
{
    for (size_t i = 0; i < image->segment_count; i++) {
        const elf_segment *segment = &image->segments[i];
        const uint64_t into = address - segment->p_vaddr;
        if (segment->p_type == PT_LOAD && address >= segment->p_vaddr && into < segment->p_filesz)
            return span_part(image->file, segment->p_offset + into,
                             size_with_sequels(image, i) - into, alignment);
    }
    return (struct span){0};
}

const elf_section *image_section(const struct image *image, const char *name)
{
    if (image->names_section >= image->section_count)
        return NULL;

    const elf_section *table = &image->sections[image->names_section];
    const struct span names =
        string_table(span_part(image->file, table->sh_offset, table->sh_size, 1));
    for (size_t i = 1; i < image->section_count; i++) {
        const elf_section *section = &image->sections[i];
        if (section->sh_type != SHT_NOBITS &&
            text_is(string_table_at(names, section->sh_name), name))
            return section;
    }
    return NULL;
}

struct span image_section_bytes(const struct image *image, const char *name, size_t alignment)
{
    const elf_section *section = image_section(image, name);

    return section ? span_part(image->file, section->sh_offset, section->sh_size, alignment)
                   : (struct span){0};
}
