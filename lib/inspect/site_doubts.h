/* Findings that the site's prolog or its other plugins may undo. */
#ifndef HPCCHECK_SITE_DOUBTS_H
#define HPCCHECK_SITE_DOUBTS_H

#include "rules/check.h"

void site_doubts_add(const struct facts *facts, struct findings *findings);

#endif
