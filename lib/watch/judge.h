/* The same checks as before launch, on a running process. */
#ifndef HPCCHECK_JUDGE_H
#define HPCCHECK_JUDGE_H

#include "inspect/inspect.h"
#include "process/facts.h"

/* `step_request` describes the step that the process descends from. `launcher` is NULL if Slurm has
 * started the process, or what Slurm started has. */
struct inspection *judge_process(struct arena *arena, const struct request *step_request,
                                 const struct snapshot *snapshot, struct program *program,
                                 const struct launcher *launcher);

#endif
