/* What the checks on registered memory share. */
#ifndef HPCCHECK_REGISTRATION_H
#define HPCCHECK_REGISTRATION_H

#include "node/node.h"
#include "program/transport.h"
#include "rules/check.h"

/* The admin's cure for a low hard limit. */
#define MEMLOCK_ADMIN_CURE                                                                         \
    "ask the admins to set LimitMEMLOCK=infinity for slurmd (systemctl edit slurmd) and restart "  \
    "it"

/* How surely the step registers memory on this node to reach other nodes. */
enum reliance registration_need(const struct facts *facts);

/* What registers it, such as "UCX" or "PSM2". */
const char *registration_user(const struct facts *facts);

/* The first active adapter whose needs we know, InfiniBand before Ethernet; or NULL. */
const struct adapter *registration_adapter(const struct node *node);

/* Whether the hard limit is below the site's floor and binds the user. Root is exempt. */
bool registration_hard_limit_is_low(const struct facts *facts);

/* What a task must be able to register, or be refused: the site's own floor, or what UCX needs. */
uint64_t registration_floor(const struct facts *facts);

/* Why a task that can register less than that might run all the same; else NULL. */
const char *registration_floor_doubt(const struct facts *facts);

/* What the active adapters' tables can map together. 0 if any has no table or sizes its own. */
uint64_t registration_table_bytes(const struct node *node);

/* The module option that makes the table cover twice this node's RAM; NULL if RAM is unknown. */
const char *registration_table_option(struct arena *arena, const struct node *node,
                                      const struct mtt *mtt);

#endif
