/* In srun: has the inspector pass a node's warning on to mpirun. slurm/relay.h has the protocol. */
#ifndef HPCCHECK_PLUGIN_RELAY_H
#define HPCCHECK_PLUGIN_RELAY_H

#include <stdbool.h>

/* Returns whether srun's own standard error is /dev/null. If it is not, nothing is passed on. */
bool relay_prepare(void);

/* If the connection holds a text to pass on, closes it and returns true. Only a step's first text
 * is written. It makes only system calls that do not block, so it is safe in a signal handler. */
bool relay_take(int connection, const char *token);

#endif
