#include "claim.h"

#include <arpa/inet.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/number.h"
#include "pause.h"

enum {
    /* TCP repeats a lost SYN after 1 s and again after 3 s. */
    REPLY_TIMEOUT_MS = 5000,
    RETRY_MS = 100,
    ATTEMPTS = 3,
    /* How often a waiting task looks for SIGTERM. */
    SIGNAL_CHECK_MS = 50,
};

union address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

/* It takes numbers only, so that no name service is asked. */
static bool parse_address(const char *host, uint16_t port, union address *address)
{
    *address = (union address){.v6 = {.sin6_family = AF_INET6, .sin6_port = htons(port)}};
    if (inet_pton(AF_INET6, host, &address->v6.sin6_addr) == 1)
        return true;
    address->v4 = (struct sockaddr_in){.sin_family = AF_INET, .sin_port = htons(port)};
    return inet_pton(AF_INET, host, &address->v4.sin_addr) == 1;
}

static bool await_event(int fd, short event, int64_t deadline)
{
    struct pollfd watched = {.fd = fd, .events = event};
    int ready = 0;

    do {
        const struct timespec left = clock_left(deadline);
        ready = ppoll(&watched, 1, &left, NULL);
    } while (ready < 0 && errno == EINTR);
    return ready > 0;
}

static enum claim_reply read_reply(int connection, int64_t deadline)
{
    char byte = 0;

    if (await_event(connection, POLLIN, deadline) && recv(connection, &byte, 1, 0) == 1 &&
        (byte == REPLY_WAIT || byte == REPLY_ANNOUNCE || byte == REPLY_STAY_SILENT))
        return (enum claim_reply)byte;
    return REPLY_NONE;
}

static enum claim_reply send_once(const union address *address, const struct claim *claim,
                                  int64_t deadline, int *connection)
{
    const int fd = socket(address->any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

    if (fd < 0)
        return REPLY_NONE;

    const bool sent = (connect(fd, &address->any, sizeof *address) == 0 || errno == EINPROGRESS) &&
                      await_event(fd, POLLOUT, deadline) &&
                      send(fd, claim, sizeof *claim, MSG_NOSIGNAL) == sizeof *claim;
    const enum claim_reply reply = sent ? read_reply(fd, deadline) : REPLY_NONE;
    if (reply != REPLY_NONE)
        *connection = fd;
    else
        close(fd);
    return reply;
}

enum claim_reply claim_send(const char *host, const char *coordinator,
                            const struct step_identity *step, int *connection)
{
    const int64_t deadline = clock_after_ms(REPLY_TIMEOUT_MS);
    struct claim claim = {.node_index = htonl(step->node_index), .nodes = htonl(step->nodes)};
    union address address;
    uint64_t port = 0;

    if (!host || !coordinator || !number_take(&coordinator, &port) || port > UINT16_MAX ||
        *coordinator++ != ':' || strlen(coordinator) != sizeof claim.token ||
        !parse_address(host, (uint16_t)port, &address))
        return REPLY_NONE;
    memcpy(claim.token, coordinator, sizeof claim.token);

    /* When its queue has overflowed, srun can meet a connection before the claim, and close it. */
    for (int attempt = 1;; attempt++) {
        const enum claim_reply reply = send_once(&address, &claim, deadline, connection);
        if (reply != REPLY_NONE || attempt == ATTEMPTS || clock_us() >= deadline)
            return reply;
        pause_ms(RETRY_MS);
    }
}

static bool sigterm_is_pending(void)
{
    sigset_t pending;

    return sigpending(&pending) == 0 && sigismember(&pending, SIGTERM) == 1;
}

/* False if SIGTERM comes first, or srun has overstayed its own limit. */
static bool await_srun(int connection)
{
    const int64_t deadline = clock_after_ms(CLAIM_LAUNCH_LIMIT_MS + REPLY_TIMEOUT_MS);

    while (!await_event(connection, POLLIN, clock_after_ms(SIGNAL_CHECK_MS)))
        if (sigterm_is_pending() || clock_us() >= deadline)
            return false;
    return true;
}

enum claim_reply claim_await_reply(int connection)
{
    if (!await_srun(connection))
        shutdown(connection, SHUT_WR);

    const enum claim_reply reply = read_reply(connection, clock_after_ms(REPLY_TIMEOUT_MS));
    return reply == REPLY_WAIT ? REPLY_NONE : reply;
}

void claim_await_release(int connection)
{
    await_srun(connection);
}
