/* For a task that has ended, and may have left the others waiting. */
#ifndef HPCCHECK_SURVIVORS_H
#define HPCCHECK_SURVIVORS_H

#include "rules/check.h"

/* Whether other tasks may need the dead one, and no setting has srun end the step. It needs
 * facts->cluster. */
bool survivors_may_wait(const struct facts *facts);

/* The command that ends the step. */
const char *survivors_scancel(const struct facts *facts, const struct findings *out);

/* NULL unless other tasks are known to have outlived it. */
struct finding *survivors_finding_add(const struct facts *facts, struct findings *out,
                                      const char *what_happened);

#endif
