/* The wording of the cures that several checks give. */
#ifndef HPCCHECK_CURE_H
#define HPCCHECK_CURE_H

#include "rules/check.h"
#include "slurm/srunline.h"

/* "add --mpi=pmi2 to this srun", or "replace --mpi=pmix with --mpi=pmi2". `value` is NULL for an
 * option that takes none. */
const char *cure_srun_option(const struct findings *out, const struct srunline *line,
                             const char *option, const char *value);

/* "put `env -u NAME` just before ./app", for variables that an export would not reach. */
const char *cure_env_before_program(const struct facts *facts, const struct findings *out,
                                    const char *env_arguments);

/* How the user makes the finding's edits: "export NAME=VALUE; unset OTHER". */
const char *cure_of_fix(const struct facts *facts, const struct findings *out,
                        const struct finding *finding);

/* One cure that takes two changes. If either is NULL, it is just the other. */
const char *cure_both(const struct findings *out, const char *first, const char *second);

const char *cure_module_load(struct arena *arena, const char *module);

#endif
