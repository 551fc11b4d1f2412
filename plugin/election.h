/* In srun: picks the one node that prints a finding. slurm/election.h has the protocol. */
#ifndef HPCCHECK_PLUGIN_ELECTION_H
#define HPCCHECK_PLUGIN_ELECTION_H

#include <stdbool.h>

/* If the connection holds a request to be elected, answers it, closes it and returns true.
 * Otherwise it reads nothing. It is safe in a signal handler. */
bool election_answer(int connection, const char *token);

#endif
