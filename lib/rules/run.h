#ifndef HPCCHECK_RUN_H
#define HPCCHECK_RUN_H

#include "rules/check.h"

/* Runs every check that applies at the facts' moment. */
void checks_run(const struct facts *facts, struct findings *out);

#endif
