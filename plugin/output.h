/* Where messages and records go: the task's standard error, syslog or the site's log file. */
#ifndef HPCCHECK_OUTPUT_H
#define HPCCHECK_OUTPUT_H

#include "policy/settings.h"
#include "shared_page.h"

/* From a task. */
void output_print(const char *text);
void output_record(const struct settings *settings, struct shared_page *page, const char *record);

/* From slurmstepd: prints text that the user may have forged. It must be short, plain lines. */
void output_print_as_root(struct arena *arena, const char *text);
/* From slurmstepd: logs the inspector's record, and those that tasks have left for a log file. */
void output_record_as_root(const struct settings *settings, const char *record);
void output_pending_records(const struct settings *settings, struct shared_page *page);

#endif
