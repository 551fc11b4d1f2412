/* In slurmstepd. Only stepd_task() runs as the user. None of these opens a file of the user's. */
#ifndef HPCCHECK_STEPD_H
#define HPCCHECK_STEPD_H

#include <slurm/spank.h>

/* In the order that Slurm calls for them. */
void stepd_start(spank_t spank, int count, char **arguments);
void stepd_take_option(const char *argument);
void stepd_prepare(spank_t spank);
void stepd_task_privileged(void);
void stepd_task(spank_t spank);
void stepd_task_exit(spank_t spank);

#endif
