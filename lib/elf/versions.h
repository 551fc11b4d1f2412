/* Symbol versions, such as GLIBC_2.34: those that an object defines, and those that it needs. */
#ifndef HPCCHECK_VERSIONS_H
#define HPCCHECK_VERSIONS_H

#include "elf/object.h"

struct version {
    const char *name;
    uint32_t hash;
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
};

/* Read once for each object. */
const struct versions *object_versions(struct arena *arena, const struct object *object);

#endif
