/* What a script's commands say of the failure texts in its output. */
#ifndef HPCCHECK_SCRIPT_SIGNS_H
#define HPCCHECK_SCRIPT_SIGNS_H

#include "base/text.h"

/* Whether a failure text in a batch script's output is surely of a launch that failed for good. It
 * may also be from an old log that the script has printed, or from a try that it recovered from. */
bool script_owns_failure(struct arena *arena, struct strings argv, bool has_failed);

/* Whether the command is a script that runs two or more MPI programs. */
bool script_runs_mpi_twice(struct arena *arena, struct strings argv, struct strings env);

/* Whether the command is a script so plain that every task must give its launcher the same work. */
bool script_is_alike_in_every_task(struct arena *arena, struct strings argv);

/* The base name of the last program that a script runs, if it names no launcher and runs one thing
 * at a time; else NULL. */
const char *script_unlaunched_program(struct arena *arena, struct strings argv);

#endif
