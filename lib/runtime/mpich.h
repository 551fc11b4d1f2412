/* The control variables of MPICH and of the libraries derived from it. */
#ifndef HPCCHECK_MPICH_H
#define HPCCHECK_MPICH_H

#include "runtime/parameters.h"

/* The spelling in effect of a control variable such as "CH4_NETMOD". */
struct parameter mpich_parameter(struct arena *arena, const struct program *program,
                                 const char *name);

#endif
