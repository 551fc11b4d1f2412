/* An object's dynamic tables, for the files of this folder. */
#ifndef HPCCHECK_TABLES_H
#define HPCCHECK_TABLES_H

#include "elf/image.h"

typedef ElfW(Dyn) elf_dynamic;
typedef ElfW(Sym) elf_symbol;

struct dynamic_section {
    const elf_dynamic *entries;
    size_t count;
};

struct symbol_table {
    const elf_symbol *symbols;
    size_t count;
    struct span names;
};

struct gnu_hash {
    const uint32_t *buckets;
    uint32_t bucket_count;
    const uint32_t *chains;
    size_t chain_count;
    uint32_t first_symbol;
    const elf_address *bloom;
    uint32_t bloom_count;
};

struct object_tables {
    struct image image;
    struct dynamic_section section;
    struct symbol_table dynamic;
    struct gnu_hash hash;
    /* NULL until object_versions() has read them. */
    const struct versions *versions;
};

static inline bool dynamic_value(struct dynamic_section section, int64_t tag, uint64_t *value)
{
    for (size_t i = 0; i < section.count; i++) {
        if (section.entries[i].d_tag == tag) {
            *value = section.entries[i].d_un.d_val;
            return true;
        }
    }
    return false;
}

static inline bool tables_have(const struct object_tables *tables, int64_t tag)
{
    uint64_t value = 0;

    return dynamic_value(tables->section, tag, &value);
}

/* The tag's value, or 0. */
static inline uint64_t tables_number(const struct object_tables *tables, int64_t tag)
{
    uint64_t value = 0;

    return dynamic_value(tables->section, tag, &value) ? value : 0;
}

/* From the address that the tag gives to the end of its segment; empty if there is none. */
static inline struct span tables_span(const struct object_tables *tables, int64_t tag,
                                      size_t alignment)
{
    uint64_t address = 0;

    return dynamic_value(tables->section, tag, &address)
               ? image_at(&tables->image, address, alignment)
               : (struct span){0};
}

#endif
