/* The libraries that glibc's loader would give a program, found without running anything. */
#ifndef HPCCHECK_LOADER_H
#define HPCCHECK_LOADER_H

#include "elf/fault.h"

struct loader;

/* In symbol look-up order; the executable is first. */
struct closure {
    struct object **objects;
    size_t count;
};

/* `directory` is where relative paths start, or NULL for the working directory. */
struct loader *loader_new(struct arena *arena, struct strings env, const char *directory);

/* Before loader_run(): a running process has this library, so it is what its name stands for. */
void loader_assume(struct loader *loader, const char *path);

/* Loads the executable and all that it needs. Returns NULL, or why the result would be unsure. */
const char *loader_run(struct loader *loader, const char *path);

/* Straight after loader_run(): what would stop the real loader. It is FAULT_NONE if nothing would,
 * or if we cannot tell. Symbols are not looked up. */
struct load_fault loader_fault(struct loader *loader);

/* Every directory that a search has been given so far. */
struct strings loader_directories(const struct loader *loader);

/* Adds a file and all that it needs, as dlopen() would. Returns as loader_run() does. */
const char *loader_add(struct loader *loader, const char *path);

struct closure loader_closure(const struct loader *loader);

/* What dlopen(name) in `caller` would open, or NULL. It does not join the closure. */
const struct object *loader_peek(struct loader *loader, const struct object *caller,
                                 const char *name);

/* The first object that exports the symbol, or NULL. */
const struct object *closure_exporter(struct closure closure, const char *name);

#endif
