/* Open MPI's mpirun starts its daemons through an srun whose output is /dev/null. A node sends this
 * to the port that srun has opened for refusals, and waits until the connection is closed. */
#ifndef HPCCHECK_RELAY_H
#define HPCCHECK_RELAY_H

#include "slurm/election.h"

/* srun starts the inspector with this word and its own process id, and the connection as standard
 * input. The inspector writes the text where mpirun's errors go. */
#define RELAY_FLAG "--relay"

enum {
    /* srun reads a request only once, so it must fit in one TCP segment. */
    RELAY_TEXT_BYTES = 1024
};

/* The token is last, so that an srun that knows only refusals cannot take this for one. */
struct relay_request {
    char text[RELAY_TEXT_BYTES - 1];
    /* 1 if the text is of no use where mpirun starts no MPI; else 0. */
    char harms_only_mpi;
    char token[ELECTION_TOKEN_BYTES];
};

#endif
