/* In slurmstepd, as tasks end: has the inspector say what there is to say. This runs as root, and
 * reads no file. */
#ifndef HPCCHECK_TASK_END_H
#define HPCCHECK_TASK_END_H

#include "launch.h"

/* Makes launch->observations and launch->observations_fd, or leaves them NULL and -1. */
void task_end_prepare(struct launch *launch);

/* After each task has been forked. */
void task_end_note_pid(spank_t spank);

/* After each task has ended. */
void task_end_report(const struct launch *launch, spank_t spank);

#endif
