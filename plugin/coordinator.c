/* All the work is done in a signal handler on srun's main thread, so that a healthy launch needs
 * neither a thread nor a process. Nothing that the handler calls can block or allocate. */
#include "coordinator.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/number.h"
#include "claim.h"
#include "election.h"
#include "relay.h"

/* srun's side of the MPIR interface for debuggers. These are weak, so that the plugin also loads
 * in Slurm's other programs. */
extern volatile int MPIR_debug_state __attribute__((weak));
extern int MPIR_proctable_size __attribute__((weak));
/* The two ends of SrunPortRange, or NULL. libslurm exports it, but no public header declares it. */
extern uint16_t *slurm_get_srun_port_range(void) __attribute__((weak));

/* srun has no use for it, and it is ignored by default. */
#define WAKE_SIGNAL SIGURG

enum {
    TICK_MS = 100,
    /* These two count from the last node's start or the last claim. The first gives the nodes with
     * lower indices time to inspect. The second ends the step if some node has not refused. */
    ANNOUNCE_AFTER_MS = 1500,
    END_AFTER_MS = 2000,
    /* If this many random ports of SrunPortRange are taken, the rest are left to Slurm. */
    PORT_ATTEMPTS = 8,
    DEFER_ACCEPT_SECONDS = 30,
    MAX_HELD = 65536,
};

static struct {
    pid_t srun;
    int listener;
    char token[CLAIM_TOKEN_BYTES + 1];
    struct sigaction previous_action;
    /* The kernel's id of the timer that runs from the first claim to the step's end. */
    int timer;
    /* The connection of the lowest refusing node so far, until it has been told to announce. */
    int candidate;
    uint32_t candidate_index;
    bool announced;
    uint32_t claims;
    /* The number of nodes in the step. */
    uint32_t nodes;
    /* Descriptors below this may be held. The rest of srun's limit is left to srun. */
    int hold_below;
    size_t held_count;
    /* In clock_us()'s terms. */
    int64_t first_claim_us;
    int64_t last_news_us;
} state = {.listener = -1, .timer = -1, .candidate = -1};

/* The connections of the nodes that have had their last reply, and wait to be released. */
static int held[MAX_HELD];

static void close_if_open(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

static void reply(int connection, enum claim_reply reply)
{
    const char byte = (char)reply;

    send(connection, &byte, 1, MSG_NOSIGNAL);
}

/* A node whose connection cannot be held merely leaves the step early. */
static void reply_and_hold(int *connection, enum claim_reply last_reply)
{
    reply(*connection, last_reply);
    if (*connection < state.hold_below)
        held[state.held_count++] = *connection;
    else
        close(*connection);
    *connection = -1;
}

static void release_nodes(void)
{
    while (state.held_count > 0)
        close(held[--state.held_count]);
}

/* These are bare system calls, since before glibc 2.34 their wrappers are in librt. */
static void start_timer(void)
{
    const struct timespec tick = {.tv_nsec = TICK_MS * 1000000L};
    const struct itimerspec period = {tick, tick};
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = WAKE_SIGNAL};

    event._sigev_un._tid = state.srun;
    if (syscall(SYS_timer_create, CLOCK_MONOTONIC, &event, &state.timer) == 0)
        syscall(SYS_timer_settime, state.timer, 0, &period, NULL);
}

static void stop_timer(void)
{
    if (state.timer >= 0)
        syscall(SYS_timer_delete, state.timer);
    state.timer = -1;
}

static void begin_refusal(uint32_t nodes)
{
    struct rlimit files = {0};

    getrlimit(RLIMIT_NOFILE, &files);
    state.hold_below = (int)number_min(files.rlim_cur / 4, MAX_HELD);
    state.nodes = nodes;
    state.first_claim_us = clock_us();
    start_timer();
}

static void take_claim(int connection)
{
    struct claim claim;

    if (election_answer(connection, state.token) || relay_take(connection, state.token))
        return;
    if (recv(connection, &claim, sizeof claim, 0) != sizeof claim ||
        memcmp(claim.token, state.token, sizeof claim.token) != 0) {
        close(connection);
        return;
    }
    state.last_news_us = clock_us();
    if (state.claims++ == 0)
        begin_refusal(ntohl(claim.nodes));

    const uint32_t index = ntohl(claim.node_index);
    if (state.announced || (state.candidate >= 0 && state.candidate_index <= index)) {
        reply_and_hold(&connection, REPLY_STAY_SILENT);
        return;
    }
    if (state.candidate >= 0)
        reply_and_hold(&state.candidate, REPLY_STAY_SILENT);
    state.candidate = connection;
    state.candidate_index = index;
    reply(connection, REPLY_WAIT);
}

static void take_claims(void)
{
    for (;;) {
        /* cppcheck-suppress nullPointer ; the peer's address is optional */
        const int connection = accept4(state.listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (connection >= 0)
            take_claim(connection);
        else if (errno != ECONNABORTED)
            return;
    }
}

/* srun sets MPIR_debug_state once every node has reported that its tasks have started. */
static bool nodes_are_starting(void)
{
    return &MPIR_debug_state && MPIR_debug_state == 0 &&
           (clock_us() - state.first_claim_us) / 1000 < CLAIM_LAUNCH_LIMIT_MS;
}

static bool candidate_cannot_wait(void)
{
    char byte = 0;

    return recv(state.candidate, &byte, 1, 0) >= 0 || errno != EAGAIN;
}

/* On SIGPIPE, srun has slurmctld send SIGKILL to every component of the step. If it is still
 * launching, it waits until it has reached every node. SIGTERM would do the same, but
 * --ignore-signals can turn that off. */
static void end_step(void)
{
    stop_timer();
    kill(state.srun, SIGPIPE);
}

static void advance(void)
{
    if (nodes_are_starting())
        state.last_news_us = clock_us();

    /* With no timer there will be no later chance. */
    const int64_t quiet_ms =
        state.timer < 0 ? END_AFTER_MS : (clock_us() - state.last_news_us) / 1000;
    if (state.candidate >= 0 &&
        (state.candidate_index == 0 || quiet_ms >= ANNOUNCE_AFTER_MS || candidate_cannot_wait())) {
        reply_and_hold(&state.candidate, REPLY_ANNOUNCE);
        state.announced = true;
    }
    if (state.claims >= state.nodes)
        release_nodes();
    if (quiet_ms >= END_AFTER_MS)
        end_step();
}

static void on_wake(int number)
{
    const int saved_errno = errno;

    (void)number;
    take_claims();
    if (state.claims > 0)
        advance();
    errno = saved_errno;
}

/* Returns the socket, or -1. With TCP_DEFER_ACCEPT, a connection appears only once its claim can
 * be read. */
static int listen_on(sa_family_t family, uint16_t port)
{
    static const int off = 0;
    static const int on = 1;
    static const int defer = DEFER_ACCEPT_SECONDS;
    const struct sockaddr_in any4 = {.sin_family = AF_INET, .sin_port = htons(port)};
    const struct sockaddr_in6 any6 = {.sin6_family = AF_INET6, .sin6_port = htons(port)};
    int fd = socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

    if (fd < 0)
        return -1;
    if (family == AF_INET6)
        setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &off, sizeof off);
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    setsockopt(fd, IPPROTO_TCP, TCP_DEFER_ACCEPT, &defer, sizeof defer);
    if ((family == AF_INET6 ? bind(fd, (const struct sockaddr *)&any6, sizeof any6)
                            : bind(fd, (const struct sockaddr *)&any4, sizeof any4)) != 0 ||
        listen(fd, SOMAXCONN) != 0)
        close_if_open(&fd);
    return fd;
}

/* Where SrunPortRange is set, a firewall may let nothing else through. */
static int listen_where_nodes_can_connect(const uint16_t random[PORT_ATTEMPTS])
{
    const uint16_t *range = slurm_get_srun_port_range ? slurm_get_srun_port_range() : NULL;
    const bool restricted = range && range[0] <= range[1];
    int fd = -1;

    for (size_t i = 0; i < PORT_ATTEMPTS && fd < 0; i++) {
        const uint16_t port =
            restricted ? (uint16_t)(range[0] + random[i] % (range[1] - range[0] + 1)) : 0;
        fd = listen_on(AF_INET6, port);
        if (fd < 0)
            fd = listen_on(AF_INET, port);
    }
    return fd;
}

static bool install_handler(void)
{
    const struct sigaction action = {.sa_handler = on_wake, .sa_flags = SA_RESTART};
    sigset_t set;

    sigemptyset(&set);
    sigaddset(&set, WAKE_SIGNAL);
    return sigaction(WAKE_SIGNAL, &action, &state.previous_action) == 0 &&
           sigprocmask(SIG_UNBLOCK, &set, NULL) == 0;
}

static bool wake_on_connection(void)
{
    const struct f_owner_ex main_thread = {F_OWNER_TID, state.srun};

    return fcntl(state.listener, F_SETOWN_EX, &main_thread) == 0 &&
           fcntl(state.listener, F_SETSIG, WAKE_SIGNAL) == 0 &&
           fcntl(state.listener, F_SETFL, O_NONBLOCK | O_ASYNC) == 0;
}

static bool publish(void)
{
    /* The port is at the same place in both families' addresses. */
    struct sockaddr_in6 address = {0};
    socklen_t size = sizeof address;
    char value[sizeof "65535:" + CLAIM_TOKEN_BYTES];

    if (getsockname(state.listener, (struct sockaddr *)&address, &size) != 0)
        return false;
    (void)snprintf(value, sizeof value, "%u:%s", ntohs(address.sin6_port), state.token);
    return setenv(SRUN_VARIABLE_COORDINATOR, value, 1) == 0;
}

/* This also runs when srun unloads the plugin, which the handler must not outlive. srun has forked
 * by then, and only shutdown() frees the port while the child holds the socket too. */
__attribute__((destructor)) static void coordinator_close(void)
{
    if (state.listener < 0 || getpid() != state.srun)
        return;
    sigaction(WAKE_SIGNAL, &state.previous_action, NULL);
    stop_timer();
    release_nodes();
    close_if_open(&state.candidate);
    shutdown(state.listener, SHUT_RDWR);
    close_if_open(&state.listener);
}

void coordinator_open(void)
{
    struct {
        uint8_t token[CLAIM_TOKEN_BYTES];
        uint16_t ports[PORT_ATTEMPTS];
    } random;

    unsetenv(SRUN_VARIABLE_COORDINATOR);
    if (getrandom(&random, sizeof random, GRND_NONBLOCK) != sizeof random)
        return;
    for (size_t i = 0; i < CLAIM_TOKEN_BYTES; i++)
        state.token[i] = (char)('a' + random.token[i] % 16);
    state.srun = getpid();
    state.listener = listen_where_nodes_can_connect(random.ports);
    if (state.listener >= 0 && !(install_handler() && publish()))
        coordinator_close();
}

/* Until now no connection could raise the signal, since srun gives up waiting for its allocation if
 * that wait is interrupted. */
void coordinator_start(uint32_t nodes, uint32_t tasks)
{
    /* The MPIR table has a row for each task of every component. */
    const bool has_one_node =
        nodes == 1 && &MPIR_proctable_size && (uint32_t)MPIR_proctable_size == tasks;
    const bool may_relay = relay_prepare();

    if (state.listener >= 0 && ((has_one_node && !may_relay) || !wake_on_connection()))
        coordinator_close();
}
