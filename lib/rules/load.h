/* A program that the loader cannot start: what program-load and inherited-setting share. */
#ifndef HPCCHECK_CHECKS_LOAD_H
#define HPCCHECK_CHECKS_LOAD_H

#include "rules/check.h"

/* Whether the program would load but for an --export that srun took from a variable. */
bool load_fails_by_inherited_export(const struct facts *facts);

/* For a program that has a load failure: a finding with its title, result and action. It refuses
 * only if the failure is certain, and no task could do without those that fail. */
struct finding *load_finding_add(const struct facts *facts, struct findings *out);

#endif
