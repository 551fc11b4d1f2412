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

/* The lowest of its CPUs; and whether two processes have just the same ones. */
uint32_t process_first_cpu(struct arena *arena, pid_t pid);
bool process_cpus_are_same(struct arena *arena, pid_t first, pid_t second);

/* Whether its threads that have done real work outnumber the CPUs that they have between them; and
 * those CPUs. A thread may be bound apart from its process. */
bool process_is_crowded(struct arena *arena, pid_t pid, uint32_t *cpus);

#endif
