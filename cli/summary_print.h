/* The three forms of a summary. */
#ifndef HPCCHECK_CLI_SUMMARY_PRINT_H
#define HPCCHECK_CLI_SUMMARY_PRINT_H

#include "command.h"
#include "summary/summary.h"

/* `top` is how many rows each table shows. */
void summary_print_text(const struct invocation *invocation, const struct summary *summary,
                        uint64_t top);
void summary_print_json(const struct invocation *invocation, const struct summary *summary);
void summary_print_metrics(const struct invocation *invocation, const struct summary *summary);

#endif
