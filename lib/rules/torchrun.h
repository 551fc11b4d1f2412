/* What the checks of torchrun share. */
#ifndef HPCCHECK_RULES_TORCHRUN_H
#define HPCCHECK_RULES_TORCHRUN_H

#include "rules/check.h"
#include "runtime/torch.h"

/* Before the launch, the launcher that every task of the step runs with the same settings. NULL if
 * there is none, or only one task. */
const struct torch *torchrun_of_every_task(const struct facts *facts);

/* The step's nodes, or a batch script's job's. Empty if unknown. */
struct strings torchrun_nodes(const struct facts *facts, const struct findings *out);

/* Whether the endpoint is that node, by its name with or without a domain. */
bool torchrun_endpoint_is(const struct torch *torch, const char *node);

/* "--nnodes 2", or "the default --nnodes=1:1". */
const char *torchrun_setting_text(const struct findings *out, const struct torch *torch,
                                  enum torch_setting setting);

/* Why the endpoint is the loopback address, as a clause. */
const char *torchrun_loopback_text(const struct facts *facts, const struct findings *out);

/* A result before the launch and after it. Those of check.h speak of MPI. Either is NULL if
 * the finding is never printed at that time. */
struct result torchrun_result(const char *before, const char *later);

#endif
