/* One ELF executable or library, as the loader would see it. */
#ifndef HPCCHECK_OBJECT_H
#define HPCCHECK_OBJECT_H

#include <stdint.h>

#include "base/text.h"

struct span {
    const char *bytes;
    size_t size;
};

/* Longer names than any that we look for need not be told apart. */
enum {
    IMPORT_HASHED_BYTES = 64
};

struct import {
    const char *name;
    /* The GNU hash of the name's first IMPORT_HASHED_BYTES. */
    uint32_t hash;
    bool weak;
};

struct object {
    const char *path;
    const char *interpreter;
    const char *soname;
    const char *rpath;
    const char *runpath;
    struct strings needed;
    bool no_default_directories;
    struct import *imports;
    size_t import_count;
    struct object_tables *tables;

    /* Filled in by the loader. */
    bool preloaded;
    /* It lies in one of the loader's default directories. */
    bool from_system;
    const struct object **dependencies;
    size_t dependency_count;
};

enum object_status {
    OBJECT_OK,
    OBJECT_NOT_ELF,
    OBJECT_FOREIGN,
    OBJECT_DAMAGED,
    OBJECT_TOO_MANY_SYMBOLS,
};

/* The bytes must be aligned as malloc's are, and outlive the object. */
enum object_status object_parse(struct arena *arena, struct span bytes, struct object *object);

/* NULL if the object does not import the symbol. */
const struct import *object_import(const struct object *object, const char *name);
bool object_exports(const struct object *object, const char *name);
/* Whether the object holds the symbol, exported or not. Slow: it reads the full symbol table. */
bool object_holds(const struct object *object, const char *name);
bool object_is_stripped(const struct object *object);
/* Whether its code has a direct call of a function that it holds. */
bool object_calls(const struct object *object, const char *name);

/* From an exported variable to the end of its segment; empty if there is none. */
struct span object_data(const struct object *object, const char *name);

/* The short string that an exported array holds, or NULL. */
const char *object_string(struct arena *arena, const struct object *object, const char *name);

/* Addresses as the file gives them, before the object is placed in memory. */
struct zeroed_data {
    /* Where its first segment starts, which is what a process maps at the lowest address. */
    uint64_t first_segment;
    /* Its .bss: memory that the file has no bytes for. Both are 0 if there is none. */
    uint64_t start;
    uint64_t end;
};

struct zeroed_data object_zeroed_data(const struct object *object);

/* Empty if there is no such section. */
struct span object_section(const struct object *object, const char *name);

#endif
