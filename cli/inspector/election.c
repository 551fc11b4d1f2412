#include "election.h"

#include <netdb.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

#include "base/env.h"

/* The connect and the reply each get this share of the inspector's time. */
enum {
    TIMEOUT_DIVISOR = 6
};

/* Returns 0 if there is no answer. SO_SNDTIMEO limits connect() too. */
static char exchange(const struct addrinfo *srun, const struct election_request *request,
                     uint32_t timeout_ms)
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
        send(fd, request, sizeof *request, MSG_NOSIGNAL) == sizeof *request)
        recv(fd, &answer, 1, 0);
    close(fd);
    return answer;
}

enum tri election_ask(struct arena *arena, const struct work *work, enum election_topic topic)
{
    const struct step *step = &work->step;
    const char *coordinator = env_value(work->request.srun_env, SRUN_VARIABLE_COORDINATOR);
    /* Numbers only, so that no name service is asked. */
    const struct addrinfo hints = {.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV,
                                   .ai_socktype = SOCK_STREAM};
    const struct strings parts = strings_split(arena, coordinator, ":");
    const char *host = env_value(step->env, "SLURM_SRUN_COMM_HOST");
    struct election_request request = {.topic = (uint8_t)topic};
    struct addrinfo *srun = NULL;

    /* srun closes its port for a step on one node. */
    if (step->nodes == 1)
        return TRI_YES;
    if (!host || parts.count != 2 || strlen(parts.items[1]) != sizeof request.token ||
        getaddrinfo(host, parts.items[0], &hints, &srun) != 0)
        return TRI_UNKNOWN;
    memcpy(request.token, parts.items[1], sizeof request.token);

    const char answer = exchange(srun, &request, work->request.settings.timeout_ms);
    freeaddrinfo(srun);
    return answer ? tri_from(answer == ELECTION_WON) : TRI_UNKNOWN;
}
