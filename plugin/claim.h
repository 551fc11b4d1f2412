/* What a refusing node and srun say to each other, over one TCP connection. */
#ifndef HPCCHECK_CLAIM_H
#define HPCCHECK_CLAIM_H

#include <stdint.h>

#include "slurm/identity.h"
#include "slurm/variables.h"

enum {
    CLAIM_TOKEN_BYTES = 32,
    /* srun waits this long at most for the step's other nodes to start. */
    CLAIM_LAUNCH_LIMIT_MS = 120000,
};

/* A node sends this once. If it then shuts down its sending side, it cannot wait any longer. */
struct claim {
    /* Random, so that nobody but the step's own nodes can end the step. */
    char token[CLAIM_TOKEN_BYTES];
    /* These two are in network byte order, and count over all components of the step. */
    uint32_t node_index;
    uint32_t nodes;
};

/* srun's replies, of one byte each. It closes the connection once every node has refused. */
enum claim_reply {
    /* Never sent: it stands for the lack of a reply. */
    REPLY_NONE,
    /* No node with a lower index has refused so far. One of the next two replies follows. */
    REPLY_WAIT = 'W',
    REPLY_ANNOUNCE = 'A',
    REPLY_STAY_SILENT = 'S',
};

/* The rest is for a task that has blocked SIGTERM, which cuts the last two functions short. */

/* Tells srun that this node refuses, and returns its first reply. `host` is a numeric address and
 * `coordinator` is the variable's value; either may be NULL. If there is a reply, `*connection` is
 * open until the task exits. */
enum claim_reply claim_send(const char *host, const char *coordinator,
                            const struct step_identity *step, int *connection);

/* Returns the reply that follows REPLY_WAIT. */
enum claim_reply claim_await_reply(int connection);

/* Returns once every node has refused. Otherwise srun has the step killed first. */
void claim_await_release(int connection);

#endif
