#include "isolate.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"

enum {
    /* Where the child keeps its end of the pipe: just above the standard three. */
    ANSWER_FD = 3,
    /* Without close_range(): slurmstepd's descriptors are far below its limit. */
    CLOSE_BY_HAND_BELOW = 4096,
    /* The child runs on this, and so needs as much as a thread would have. */
    STACK_BYTES = 1 << 20,
};

struct child {
    bool (*work)(struct arena *, void *);
    void *context;
    uint32_t timeout_ms;
    int answer;
    bool succeeded;
    pid_t pid;
};

static void keep_only(int answer)
{
    if (answer != ANSWER_FD)
        dup3(answer, ANSWER_FD, O_CLOEXEC);
#ifdef SYS_close_range
    if (syscall(SYS_close_range, ANSWER_FD + 1, ~0U, 0) != 0)
#endif
        for (int fd = ANSWER_FD + 1; fd < CLOSE_BY_HAND_BELOW; fd++)
            close(fd);
    for (int fd = 0; fd < ANSWER_FD; fd++)
        close(fd);
    if (open("/dev/null", O_RDWR) == STDIN_FILENO) {
        dup2(STDIN_FILENO, STDOUT_FILENO);
        dup2(STDIN_FILENO, STDERR_FILENO);
    }
}

/* slurmstepd blocks or handles these. The alarm ends the child even if its task is killed. */
static void let_faults_end_us(uint32_t timeout_ms)
{
    static const int fatal[] = {SIGALRM, SIGSEGV, SIGBUS, SIGABRT, SIGCHLD};
    const struct rlimit no_core = {0, 0};
    sigset_t set;

    sigemptyset(&set);
    for (size_t i = 0; i < COUNT_OF(fatal); i++) {
        (void)signal(fatal[i], SIG_DFL);
        sigaddset(&set, fatal[i]);
    }
    sigprocmask(SIG_UNBLOCK, &set, NULL);
    setrlimit(RLIMIT_CORE, &no_core);
    alarm(timeout_ms / 1000 + 2);
}

static void do_work(struct arena *arena, void *context)
{
    struct child *child = context;

    child->succeeded = child->work(arena, child->context);
}

static _Noreturn void run_child(struct child *child)
{
    struct arena *arena = arena_new();
    unsigned char answer = ISOLATION_NO_MEMORY;

    /* Out of the task's group, so that proctrack/pgid does not wait for a child that is stuck. */
    setpgid(0, 0);
    keep_only(child->answer);
    let_faults_end_us(child->timeout_ms);
    if (arena && arena_try(arena, do_work, child))
        answer = child->succeeded ? ISOLATION_DONE : ISOLATION_FAILED;
    const bool answered = write(ANSWER_FD, &answer, 1) == 1;
    /* The task often wakes on this CPU, and should not wait while our memory is torn down. */
    sched_yield();
    _exit(answered ? EXIT_SUCCESS : EXIT_FAILURE);
}

/* With one thread there is no lock for fork()'s handlers to mend, and they touch many pages. */
static pid_t fork_alone(void)
{
#ifdef HAVE__FORK
    return _Fork();
#else
    return fork();
#endif
}

/* Shares the caller's memory while the caller sleeps, so the double fork copies it only once. */
static int run_go_between(void *context)
{
    struct child *child = context;
    const pid_t pid = fork_alone();

    if (pid == 0)
        run_child(child);
    child->pid = pid;
    _exit(0);
}

static bool start(struct child *child)
{
    /* Left for the task's exec to unmap, which it does at no extra cost. */
    void *stack = mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);

    if (stack == MAP_FAILED)
        return false;
    /* With no exit signal, so that none is left pending for the task's program. */
    const pid_t go_between =
        clone(run_go_between, (char *)stack + STACK_BYTES, CLONE_VM | CLONE_VFORK, child);
    if (go_between > 0)
        TEMP_FAILURE_RETRY(waitpid(go_between, NULL, (int)__WALL));
    return child->pid > 0;
}

static enum isolation await(int fd, const struct child *child, int64_t deadline)
{
    struct pollfd readable = {.fd = fd, .events = POLLIN};
    unsigned char answer = ISOLATION_CRASHED;
    int ready = 0;

    do {
        const struct timespec left = clock_left(deadline);
        ready = ppoll(&readable, 1, &left, NULL);
    } while (ready < 0 && errno == EINTR);
    if (ready > 0)
        return read(fd, &answer, 1) == 1 ? (enum isolation)answer : ISOLATION_CRASHED;
    /* The pipe is still open, so the child is alive and the id still its own. */
    kill(child->pid, SIGKILL);
    return ISOLATION_LATE;
}

enum isolation isolate(bool (*work)(struct arena *, void *), void *context, uint32_t timeout_ms)
{
    const int64_t deadline = clock_after_ms(timeout_ms);
    struct child child = {work, context, timeout_ms};
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) != 0)
        return ISOLATION_NO_CHILD;
    child.answer = ends[1];
    const bool started = start(&child);
    close(ends[1]);
    const enum isolation result = started ? await(ends[0], &child, deadline) : ISOLATION_NO_CHILD;
    close(ends[0]);
    return result;
}
