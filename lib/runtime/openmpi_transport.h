/* Which transport Open MPI picks. runtime.h explains these functions, as fields of a runtime. */
#ifndef HPCCHECK_OPENMPI_TRANSPORT_H
#define HPCCHECK_OPENMPI_TRANSPORT_H

struct arena;
struct object;
struct program;
struct transport_choice;

void openmpi_choose_transport(struct transport_choice *choice);

const char *openmpi_omnipath_settings(struct arena *arena, const struct program *program,
                                      const char *provider);

const struct object *openmpi_find_ucx_caller(struct arena *arena, struct program *program);

#endif
