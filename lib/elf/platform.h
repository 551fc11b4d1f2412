/* What this machine's loader has built in, learnt from the one that loaded us. */
#ifndef HPCCHECK_PLATFORM_H
#define HPCCHECK_PLATFORM_H

#include "base/text.h"

struct platform {
    const char *interpreter;
    /* What $LIB stands for. */
    const char *lib;
    struct strings default_directories;
    /* The subdirectories of glibc-hwcaps that this processor may use, best first. */
    struct strings hwcaps;
    /* Subdirectories that glibc before 2.37 searches as well, in order. */
    struct strings legacy_subdirectories;
    /* This processor's x86-64 level, from 1 to 4; 0 if the loader does not check an object's. */
    unsigned isa_level;
};

struct platform platform_describe(struct arena *arena);

#endif
