#include "election.h"

#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "claim.h"
#include "slurm/election.h"

_Static_assert((int)ELECTION_TOKEN_BYTES == (int)CLAIM_TOKEN_BYTES, "both use srun's one token");
_Static_assert(sizeof(struct election_request) < sizeof(struct claim), "the size tells them apart");

bool election_answer(int connection, const char *token)
{
    static uint32_t requests[TOPIC_COUNT];
    union {
        struct election_request request;
        struct claim refusal;
    } message;

    if (recv(connection, &message, sizeof message, MSG_PEEK) != sizeof message.request ||
        memcmp(message.request.token, token, ELECTION_TOKEN_BYTES) != 0 ||
        message.request.topic >= TOPIC_COUNT)
        return false;

    const uint32_t winner = message.request.topic == TOPIC_SEEN_ON_TWO_NODES ? 2 : 1;
    const char answer = ++requests[message.request.topic] == winner ? ELECTION_WON : ELECTION_LOST;
    /* Closing with unread bytes would reset the connection, and lose the answer. */
    recv(connection, &message, sizeof message, 0);
    send(connection, &answer, 1, MSG_NOSIGNAL);
    close(connection);
    return true;
}
