/* Open MPI's MCA parameters, from its variables and its files. */
#ifndef HPCCHECK_OPENMPI_PARAMETERS_H
#define HPCCHECK_OPENMPI_PARAMETERS_H

#include "program/parameters.h"

#define MCA_PREFIX "OMPI_MCA_"

struct object;
struct program;

/* Fills program->parameters in Open MPI's order of precedence. `portability_layer` is libopen-pal,
 * or NULL. `prefix` is where Open MPI is installed. */
void openmpi_read_parameters(struct arena *arena, struct program *program,
                             const struct object *portability_layer, const char *prefix);

/* An MCA parameter such as "pml". */
struct parameter openmpi_parameter(struct arena *arena, const struct program *program,
                                   const char *name);

/* Whether its Open MPI has that release, such as "4.1.1", or a later one. False if unknown. */
bool openmpi_is_at_least(struct arena *arena, const struct program *program, const char *release);

#endif
