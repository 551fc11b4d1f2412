/* The node's processor, as /proc/cpuinfo describes its first CPU. */
#ifndef HPCCHECK_PROCESSOR_H
#define HPCCHECK_PROCESSOR_H

#include "base/text.h"

struct node;

/* Each is NULL if unknown. */
struct processor {
    const char *name;
    /* The highest level of x86-64 that it has, as -march spells it. */
    const char *level;
    /* The best-known extension that it lacks, such as "AVX-512". */
    const char *lacks;
};

struct processor processor_read(struct arena *arena, const struct node *node);

#endif
