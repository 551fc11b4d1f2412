/* When many nodes have the same finding, srun elects the first that asks to print it. A node
 * connects to the port that srun has opened for refusals, sends a request, and reads one byte. */
#ifndef HPCCHECK_ELECTION_H
#define HPCCHECK_ELECTION_H

#include <stdint.h>

enum {
    ELECTION_TOKEN_BYTES = 32,
    ELECTION_WON = 'Y',
    ELECTION_LOST = 'N',
};

/* Each has one election in a step. */
enum election_topic {
    TOPIC_FULL_SHM,
    TOPIC_ILLEGAL_INSTRUCTION,
    TOPIC_WAITING_RANKS,
    /* For a finding that needs_second_node. Here the second node to ask wins. */
    TOPIC_SEEN_ON_TWO_NODES,
    TOPIC_COUNT,
};

/* Its size tells it from a refusal. So an srun that knows only refusals closes the connection. */
struct election_request {
    char token[ELECTION_TOKEN_BYTES];
    uint8_t topic;
};

#endif
