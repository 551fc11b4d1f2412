/* What the site's prolog and other plugins may do to a task after hpccheck has looked at it. */
#ifndef HPCCHECK_SITE_H
#define HPCCHECK_SITE_H

#include "rules/check.h"

/* Each returns what may do so, as a clause; NULL if nothing may, or until facts->cluster is read.
 */
const char *site_may_change_command(const struct facts *facts, struct findings *out);
const char *site_may_change_variables(const struct facts *facts, struct findings *out);

#endif
