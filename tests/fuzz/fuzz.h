/* A harness defines fuzz(). The library sees a private directory as both "/" and ".". */
#ifndef HPCCHECK_FUZZ_H
#define HPCCHECK_FUZZ_H

#include <assert.h>
#include <string.h>

#include "elf/object.h"
#include "rules/check.h"

struct input {
    /* In an allocation of exactly that size. */
    struct span bytes;
    /* Up to the first NUL, and the bytes after it. */
    const char *text;
    struct span rest;
};

void fuzz(struct arena *arena, const struct input *input);

/* Replaces a file of the private directory. */
void fuzz_put(const char *path, struct span bytes);

static inline struct span fuzz_span(const char *text)
{
    return (struct span){text, strlen(text)};
}

/* Runs every check, on a two-node step under each PMI type. */
void fuzz_checks(struct arena *arena, const struct program *program, const struct node *node);

#endif
