/* Open MPI's MCA parameters, from its variables and its files. */
#ifndef HPCCHECK_OPENMPI_PARAMETERS_H
#define HPCCHECK_OPENMPI_PARAMETERS_H

#include "runtime/parameters.h"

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

#endif
