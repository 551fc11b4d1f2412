/* What the checks on the network between nodes share. */
#ifndef HPCCHECK_FABRIC_H
#define HPCCHECK_FABRIC_H

#include "rules/check.h"

/* Whether tasks talk to other nodes. Those of a task farm do not, however many nodes it has. */
bool fabric_is_needed(const struct facts *facts);

/* How to give the program these NAME=VALUE settings. */
const char *fabric_export_cure(const struct facts *facts, const struct findings *out,
                               struct strings settings);

/* Whether the program would use verbs on a node whose only adapters are Omni-Path; and how to move
 * it to PSM2. */
bool fabric_is_verbs_on_omnipath(const struct facts *facts);
const char *fabric_omnipath_cure(const struct facts *facts, const struct findings *out);

#endif
