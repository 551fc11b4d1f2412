/* The step that an srun line would start, as the first node of each component would see it. */
#ifndef HPCCHECK_CLI_CHECK_STEP_H
#define HPCCHECK_CLI_CHECK_STEP_H

#include "check_line.h"
#include "installation.h"
#include "slurm/step.h"

/* Fills in one of `steps` for each of the line's components. Returns NULL, or what is wrong. */
const char *check_steps_describe(struct arena *arena, const struct installation *installation,
                                 const struct check_line *line, struct step *steps);

#endif
