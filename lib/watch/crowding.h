/* Processes that take turns on a CPU, as one look at them shows. */
#ifndef HPCCHECK_CROWDING_H
#define HPCCHECK_CROWDING_H

#include "process/tree.h"
#include "program/lasting.h"

/* Ranks of two launchers. */
struct lasting crowding_of_ranks(struct arena *arena, const struct tree *tree);

/* The threads of one program that no launcher has started. */
struct lasting crowding_of_threads(struct arena *arena, const struct tree *tree);

/* Whether such a program's variables ask for more threads than it has CPUs. */
bool crowding_may_come(struct arena *arena, const struct tree *tree);

#endif
