/* The command line of `hpccheck check`, which may be a pasted srun line. */
#ifndef HPCCHECK_CLI_CHECK_LINE_H
#define HPCCHECK_CLI_CHECK_LINE_H

#include "slurm/srunline.h"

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
    GIVEN_MULTI_PROG,
    GIVEN_PROPAGATE,
    GIVEN_TASK_PROLOG,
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
    /* Empty if it runs the next component's. */
    struct strings command;
};

struct check_line {
    struct srunline srun;
    struct component *components;
    size_t count;
    /* The names of srun's other options that were given. */
    struct strings passed_over;
};

/* `words` follow the subcommand's name. Returns NULL, or what is wrong; the line is whole either
 * way. */
const char *check_line_parse(struct arena *arena, struct strings words, struct check_line *line);

/* Whether it says how many tasks or nodes there are. */
bool component_gives_size(const struct component *component);

#endif
