/* srun's command line: carried to the nodes in a variable, and read there. */
#ifndef HPCCHECK_SRUNLINE_H
#define HPCCHECK_SRUNLINE_H

#include "base/text.h"

/* Longer lines are cut: the variable travels to every node. */
enum {
    SRUNLINE_MAX_BYTES = 32768
};

struct srunline {
    /* Empty if srun did not tell us. */
    struct strings words;
    /* Words are missing from the end. */
    bool cut;
    /* For each word: it may be one of srun's options, rather than the program's. */
    bool *is_option;
    /* The task's command first appears in this component of a heterogeneous step. */
    size_t component;
    size_t components;
};

/* `cmdline` is NUL-separated, as in /proc. */
const char *srunline_encode(struct arena *arena, const char *cmdline, size_t size);

/* Anything malformed gives an empty line. `argv` is the task's, to tell where options end. */
struct srunline srunline_decode(struct arena *arena, const char *encoded, struct strings argv);
struct srunline srunline_of(struct arena *arena, struct strings words, struct strings argv);

/* One of srun's options, for getopt_long(). */
struct srun_option {
    const char *name;
    /* The shortest abbreviation that srun accepts. */
    size_t shortest;
    /* Its one-letter form, or 0. */
    char letter;
    bool takes_value;
};

extern const struct srun_option srun_mpi, srun_distribution, srun_task_prolog, srun_multi_prog,
    srun_export, srun_input, srun_cpus_per_task, srun_pty;

/* srun's options that never take the next word: they have no value, or an optional one that must be
 * attached. The long ones are separated by spaces. */
extern const char srun_flag_letters[], srun_optional_value_letters[], srun_long_flags[],
    srun_long_optional_values[];

/* The options that give the task another file system: Slurm's own, and those of pyxis, Shifter,
 * Singularity, Sarus and uenv. */
extern const char srun_container_options[];

/* The option's last value, "" for a flag, or NULL if it was not given. */
const char *srunline_value(const struct srunline *line, const struct srun_option *option);

/* All its values, in order. */
struct strings srunline_values(struct arena *arena, const struct srunline *line,
                               const struct srun_option *option);

/* The command typed in one component of a heterogeneous step; empty if it takes the next one's. */
struct strings srunline_command(const struct srunline *line, size_t component);

/* The option's last use as the user spelled it, such as "-m cyclic"; NULL if it was not given. */
const char *srunline_as_typed(struct arena *arena, const struct srunline *line,
                              const struct srun_option *option);

#endif
