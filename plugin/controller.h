/* Requests to Slurm's daemons. They can block and they leak, so make them under isolate(). */
#ifndef HPCCHECK_CONTROLLER_H
#define HPCCHECK_CONTROLLER_H

#include "slurm/identity.h"

/* These return whether slurmctld has taken the request. A signal reaches every component. */
bool controller_signal_step(struct arena *arena, const struct step_identity *step,
                            struct strings env, uint16_t signal);
/* The text appears on the terminal of the job's srun or salloc, or in its batch script's output. */
bool controller_notify_job(uint32_t job, char *text);

/* How many of the step's nodes run tasks; 0 if Slurm does not say. `env` is a task's. */
uint32_t controller_count_running_nodes(struct arena *arena, const struct step_identity *step,
                                        struct strings env);

#endif
