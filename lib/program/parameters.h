/* The settings that a program's runtimes take from variables and from files. */
#ifndef HPCCHECK_PARAMETERS_H
#define HPCCHECK_PARAMETERS_H

#include "base/text.h"

struct parameters {
    /* As NAME=VALUE. The list is searched from the front, so what takes precedence goes in first.
     */
    struct strings entries;
    /* Some come from a place that we do not read. */
    bool unsure;
};

/* One setting, which may have several spellings. */
struct parameter {
    /* The spelling that is in effect; the usual one if none is set. */
    const char *name;
    /* NULL if it is unset or empty. */
    const char *value;
};

/* Adds the variables in `env` whose names start with `prefix`. */
void parameters_add_variables(struct arena *arena, struct parameters *parameters,
                              struct strings env, const char *prefix);

/* Adds a file's settings in reverse order, so that its last line wins. */
void parameters_add_last_first(struct arena *arena, struct parameters *parameters,
                               struct strings settings);

/* The text of a file of settings; NULL if it cannot be read, or `directory` is NULL. */
const char *parameters_read_file(struct arena *arena, struct parameters *parameters,
                                 const char *directory, const char *name);

/* Open MPI and libfabric share this syntax: "a,b" allows only those, and "^a,b" all others.
 * `names` are separated by spaces. The three ask whether the list allows one of them, names one of
 * them, and names nothing but them. */
bool list_allows(struct arena *arena, const char *list, const char *names);
bool list_names(struct arena *arena, const char *list, const char *names);
bool list_names_only(struct arena *arena, const char *list, const char *names);

#endif
