/* The UCX that an MPI library links or would load, and its settings. */
#ifndef HPCCHECK_UCX_H
#define HPCCHECK_UCX_H

#include "elf/loader.h"
#include "runtime/program.h"

/* Sets ucx_has_verbs and adds to the parameters. The MPI must have been identified. */
void ucx_describe(struct arena *arena, struct closure closure, struct program *program);

#endif
