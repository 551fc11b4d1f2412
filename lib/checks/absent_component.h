/* The part of fabric-absent for a component of the MPI that a setting demands. */
#ifndef HPCCHECK_ABSENT_COMPONENT_H
#define HPCCHECK_ABSENT_COMPONENT_H

#include "rules/check.h"

void check_absent_component(const struct facts *facts, struct findings *out);

#endif
