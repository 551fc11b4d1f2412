/* Whether several of a step's tasks have given a launcher the same work. */
#ifndef HPCCHECK_TWINS_H
#define HPCCHECK_TWINS_H

#include "process/tree.h"
#include "program/lasting.h"
#include "slurm/step.h"

/* `tree` is of the node's first task, and `launcher` is in it. */
struct lasting twins_find(struct arena *arena, const struct step *step, const struct tree *tree,
                          pid_t launcher);

#endif
