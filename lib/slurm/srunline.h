/* srun's command line, read as srun reads it. */
#ifndef HPCCHECK_SRUNLINE_H
#define HPCCHECK_SRUNLINE_H

#include "base/text.h"

struct srun_option {
    /* Its long name in full, such as "--ntasks". NULL if it is unknown, as a plugin's may be. */
    const char *name;
    /* "-n" if it was given by its letter, and otherwise its name. */
    const char *spelling;
    /* "" for a flag; NULL if the value is missing. */
    const char *value;
    /* The words that gave it, for a shell: "-n 4". */
    const char *typed;
    size_t component;
};

/* A step has one component, unless " : " makes it heterogeneous. */
struct srunline {
    /* 0 if srun did not tell us its line. */
    size_t components;
    /* For each component. One is empty if it takes the next one's. */
    struct strings *commands;
    struct srun_option *options;
    size_t option_count;
};

/* The first word is srun's own name. The line points into the words. */
struct srunline srunline_of(struct arena *arena, struct strings words);

/* The last use of the option with that long name, or NULL. */
const struct srun_option *srunline_option(const struct srunline *line, const char *name);

/* Its value, or NULL if it was not given. */
const char *srunline_value(const struct srunline *line, const char *name);

/* All its values, in order. */
struct strings srunline_values(struct arena *arena, const struct srunline *line, const char *name);

/* Whether an option gives the tasks another file system. */
bool srunline_names_container(const struct srunline *line);

#endif
