/* The site's TaskProlog runs after hpccheck, and may set or unset any variable. */
#ifndef HPCCHECK_TASK_PROLOG_H
#define HPCCHECK_TASK_PROLOG_H

#include "rules/check.h"

/* If the site has a TaskProlog, turns into a warning each refusal that would not be made without
 * the runtimes' tuning variables. `findings` is what the checks made of `facts`. */
void task_prolog_doubt_refusals(const struct facts *facts, struct findings *findings);

#endif
