/* What the libraries that are derived from MPICH share with it. */
#ifndef HPCCHECK_MPICH_H
#define HPCCHECK_MPICH_H

#include "program/parameters.h"

struct program;
struct transport_choice;

/* The spelling in effect of a control variable such as "CH4_NETMOD". */
struct parameter mpich_parameter(struct arena *arena, const struct program *program,
                                 const char *name);

/* MPICH's own hooks, for a derived runtime's descriptor. The first leaves out the version. */
void mpich_describe(struct arena *arena, struct program *program);
void mpich_choose_transport(struct transport_choice *choice);
const char *mpich_omnipath_settings(struct arena *arena, const struct program *program,
                                    const char *provider);

#endif
