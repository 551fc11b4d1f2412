/* The lists of failure texts that are long enough for a file of their own. */
#ifndef HPCCHECK_FAILURES_H
#define HPCCHECK_FAILURES_H

#include "program/failure_text.h"

extern const struct failure_text openmpi_failures[];
extern const struct failure_text mpich_failures[];
extern const struct failure_text torch_failures[];

#endif
