/* The CPUs that running processes may use. */
#ifndef HPCCHECK_PROCESS_CPUS_H
#define HPCCHECK_PROCESS_CPUS_H

#include <stdint.h>
#include <sys/types.h>

#include "base/arena.h"

/* 0 if unknown. */
uint32_t process_cpus(struct arena *arena, pid_t pid);

/* How many CPUs the launcher's ranks have between them. 0 until all of them have come through their
 * exec, since a launcher binds each one just before that. */
uint32_t process_cpus_of_ranks(struct arena *arena, pid_t launcher, uint32_t ranks);

#endif
