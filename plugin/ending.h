/* In slurmstepd: what the inspector has left to print and log for when the tasks end. */
#ifndef HPCCHECK_ENDING_H
#define HPCCHECK_ENDING_H

#include "launch.h"

/* Makes launch->exit_report and launch->exit_report_fd, or leaves them NULL and -1. */
void ending_prepare(struct launch *launch);

/* After each task has ended. */
void ending_note_task(const struct launch *launch, spank_t spank);

#endif
