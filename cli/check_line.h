/* The command line of `hpccheck check`, which may be a pasted srun line. */
#ifndef HPCCHECK_CLI_CHECK_LINE_H
#define HPCCHECK_CLI_CHECK_LINE_H

#include "base/text.h"

/* The options that bear on the verdict. */
enum check_option {
    /* These describe one component of a heterogeneous step. */
    GIVEN_TASKS,
    GIVEN_NODES,
    GIVEN_TASKS_PER_NODE,
    GIVEN_CPUS,
    GIVEN_CPU_BIND,
    GIVEN_DISTRIBUTION,
    GIVEN_NODELIST,
    GIVEN_NODEFILE,
    GIVEN_MEMORY_PER_CPU,
    GIVEN_PARTITION,
    GIVEN_LAYOUT,
    /* As in srun, these carry on to the later components. */
    GIVEN_MPI,
    GIVEN_MEMORY,
    GIVEN_ACCOUNT,
    GIVEN_CHDIR,
    GIVEN_EXPORT,
    GIVEN_INPUT,
    GIVEN_MULTI_PROG,
    GIVEN_PROPAGATE,
    GIVEN_TASK_PROLOG,
    GIVEN_CONTAINER,
    GIVEN_JOB_OPTIONS,
    GIVEN_SYSROOT,
    GIVEN_CONFIG,
    GIVEN_JSON,
    GIVEN_HELP,
    GIVEN_COUNT,
    GIVEN_FIRST_CARRIED = GIVEN_MPI,
};

/* A step has one, unless " : " makes it heterogeneous. */
struct component {
    /* NULL if absent, and "" for a flag. */
    const char *given[GIVEN_COUNT];
    /* Those of its options that srun would take too, as they were typed. */
    struct strings srun_words;
    /* Empty if it runs the next component's. */
    struct strings command;
};

struct check_line {
    struct component *components;
    size_t count;
    /* The names of srun's other options that were given. */
    struct strings passed_over;
};

/* `words` follow "hpccheck check". Returns NULL, or what is wrong. */
const char *check_line_parse(struct arena *arena, struct strings words, struct check_line *line);

#endif
