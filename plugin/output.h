/* Where the plugin's words go: the task's standard error, syslog or the site's log file. */
#ifndef HPCCHECK_OUTPUT_H
#define HPCCHECK_OUTPUT_H

#include "board.h"

/* From a task. */
void output_print(const char *text);
void output_record(const struct settings *settings, struct board *board, const char *record);

/* From slurmstepd: logs a record of its own, and those that tasks have left for a log file. */
void output_own_record(const struct settings *settings, const char *record);
void output_pending_records(const struct settings *settings, struct board *board);

#endif
