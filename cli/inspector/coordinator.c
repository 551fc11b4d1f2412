#include "coordinator.h"

#include <netdb.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

#include "base/env.h"
#include "slurm/relay.h"

/* The connect, the send and the reply each get this share of the inspector's time. */
enum {
    TIMEOUT_DIVISOR = 6
};

struct request_bytes {
    const void *start;
    size_t size;
    /* Where in those bytes srun's token belongs. */
    char *token;
};

/* SO_SNDTIMEO limits connect() too. */
static char exchange(const struct addrinfo *srun, struct request_bytes request, uint32_t timeout_ms)
{
    const uint32_t each_ms = timeout_ms / TIMEOUT_DIVISOR + 1;
    const struct timeval patience = {each_ms / 1000, each_ms % 1000 * 1000L};
    const int fd = socket(srun->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    char answer = 0;

    if (fd < 0)
        return answer;
    if (setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience) == 0 &&
        setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience) == 0 &&
        connect(fd, srun->ai_addr, srun->ai_addrlen) == 0 &&
        send(fd, request.start, request.size, MSG_NOSIGNAL) == (ssize_t)request.size)
        recv(fd, &answer, 1, 0);
    close(fd);
    return answer;
}

/* Returns srun's answer, or 0 if there is none. */
static char ask(struct arena *arena, const struct work *work, struct request_bytes request)
{
    /* Numbers only, so that no name service is asked. */
    const struct addrinfo hints = {.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV,
                                   .ai_socktype = SOCK_STREAM};
    const struct strings port_and_token =
        strings_split(arena, env_value(work->request.srun_env, SRUN_VARIABLE_COORDINATOR), ":");
    const char *host = env_value(work->step.env, "SLURM_SRUN_COMM_HOST");
    struct addrinfo *srun = NULL;

    if (!host || port_and_token.count != 2 ||
        strlen(port_and_token.items[1]) != ELECTION_TOKEN_BYTES ||
        getaddrinfo(host, port_and_token.items[0], &hints, &srun) != 0)
        return 0;
    memcpy(request.token, port_and_token.items[1], ELECTION_TOKEN_BYTES);

    const char answer = exchange(srun, request, work->request.settings.timeout_ms);
    freeaddrinfo(srun);
    return answer;
}

enum tri coordinator_ask_election(struct arena *arena, const struct work *work,
                                  enum election_topic topic)
{
    struct election_request request = {.topic = (uint8_t)topic};

    /* srun closes its port for a step on one node. */
    if (work->step.nodes == 1)
        return TRI_YES;

    const char answer =
        ask(arena, work, (struct request_bytes){&request, sizeof request, request.token});
    return answer ? tri_from(answer == ELECTION_WON) : TRI_UNKNOWN;
}

void coordinator_relay(struct arena *arena, const struct work *work, const char *lines,
                       bool harms_only_mpi)
{
    struct relay_request request = {.harms_only_mpi = harms_only_mpi ? 1 : 0};

    if (snprintf(request.text, sizeof request.text, "%s", lines) >= (int)sizeof request.text)
        memcpy(request.text + sizeof request.text - sizeof "...\n", "...\n", sizeof "...\n");
    ask(arena, work, (struct request_bytes){&request, sizeof request, request.token});
}
