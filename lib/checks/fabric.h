/* What the checks on the network between nodes share. */
#ifndef HPCCHECK_FABRIC_H
#define HPCCHECK_FABRIC_H

#include "checks/check.h"

/* Whether tasks talk to other nodes. Those of a task farm do not, however many nodes it has. */
bool fabric_is_needed(const struct facts *facts);

/* Whether a wrapper sets or unsets the variable, so that the user's shell cannot change it. */
bool fabric_wrapper_decides(const struct facts *facts, const char *variable);

/* How to give the program these NAME=VALUE settings. */
const char *fabric_export_cure(const struct facts *facts, const struct findings *out,
                               struct strings settings);

#endif
