/* Symbol versions, such as GLIBC_2.34: those that an object defines, and those that it needs. */
#ifndef HPCCHECK_VERSIONS_H
#define HPCCHECK_VERSIONS_H

#include "elf/object.h"

struct version {
    const char *name;
    uint32_t hash;
    /* What the object's symbols call it. */
    uint16_t index;
    /* The library that must define it, as the object names that; NULL if the object defines it. */
    const char *library;
    /* The loader goes on without it. */
    bool weak;
};

struct versions {
    struct version *items;
    size_t count;
    bool defines_any;
    /* The tables are damaged or past the limit, so the list may lack some. */
    bool incomplete;
    /* For each dynamic symbol, its version's index and the VERSION_HIDDEN bit. */
    const uint16_t *of_symbols;
    size_t symbol_count;
};

enum {
    /* The symbol is not its name's default, and serves only those that ask for its version. */
    VERSION_HIDDEN = 0x8000
};

/* Read once for each object. */
const struct versions *object_versions(struct arena *arena, const struct object *object);

/* NULL if the symbol has no version. */
const struct version *version_of_symbol(const struct versions *versions, size_t symbol);

#endif
