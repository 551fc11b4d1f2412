/* The full report: the facts, and every check, passed ones too. */
#ifndef HPCCHECK_REPORT_H
#define HPCCHECK_REPORT_H

#include "inspect/inspect.h"
#include "inspect/probe.h"

/* "  label:    value", with the value made safe to print. */
void report_line(struct text *text, const char *label, const char *format, ...) PRINTF_LIKE(3, 4);

/* The adapters, limits and /dev/shm. */
void report_node(struct text *text, const struct node *node, const struct memlock *memlock);

/* The step, its programs, the node and the checks. */
void report_inspection(struct text *text, const struct inspection *inspection);

/* "passed", "skipped", "not checked", or what was done. */
const char *report_status(const struct inspection *inspection, enum check_id id);

void report_probes(struct text *text, const struct probe_results *results);

#endif
