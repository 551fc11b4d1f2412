/* What Open MPI's files share. */
#ifndef HPCCHECK_OPENMPI_H
#define HPCCHECK_OPENMPI_H

#include <stdbool.h>

struct arena;
struct program;

/* Whether the program has that release, such as "4.1.1", or a later one. False if unknown. */
bool openmpi_is_at_least(struct arena *arena, const struct program *program, const char *release);

#endif
