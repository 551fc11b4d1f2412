/* The directories of a library search. Each is examined once, however often it is searched. */
#ifndef HPCCHECK_SEARCH_H
#define HPCCHECK_SEARCH_H

#include "base/index.h"
#include "elf/platform.h"

struct search {
    struct arena *arena;
    const struct platform *platform;
    struct index *directories;
};

struct search_directory;

struct search_path {
    struct search_directory **directories;
    size_t count;
};

/* Touches no file. */
void search_path_add(const struct search *search, struct search_path *path, const char *directory);

/* The files that the loader would try for `name` in one directory, in order. */
struct strings search_candidates(const struct search *search, struct search_directory *directory,
                                 const char *name);

#endif
