#include "child.h"

#include <fcntl.h>
#include <limits.h>
#include <mntent.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"

enum {
    /* Without close_range(): slurmstepd's descriptors are far below its limit. */
    CLOSE_BY_HAND_BELOW = 4096,
    /* A child that copies memory runs on this, and so needs as much as a thread would have. One
     * that shares memory gets the lower half. */
    STACK_BYTES = 1 << 20,
};

static void keep_only(int input, int output, int extra)
{
    const int first_unused = extra >= 0 ? CHILD_EXTRA_FD + 1 : CHILD_EXTRA_FD;

    dup2(output, STDOUT_FILENO);
    if (input >= 0)
        dup2(input, STDIN_FILENO);
    /* dup2() onto the same number would leave it to be closed at exec. */
    if (extra >= 0 && dup2(extra, CHILD_EXTRA_FD) >= 0)
        fcntl(CHILD_EXTRA_FD, F_SETFD, 0);
    close(STDERR_FILENO);
#ifdef SYS_close_range
    if (syscall(SYS_close_range, first_unused, ~0U, 0) != 0)
#endif
        for (int fd = first_unused; fd < CLOSE_BY_HAND_BELOW; fd++)
            close(fd);
    /* It gets the lowest free number, which is that of standard error. */
    const int null = open("/dev/null", O_RDWR);
    if (input < 0 && (null < 0 || dup2(null, STDIN_FILENO) < 0))
        close(STDIN_FILENO);
}

/* slurmstepd blocks or handles these. The alarm ends the child even if its starter is killed. */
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

void child_settle(const struct child *child, int input, int extra, uint32_t timeout_ms)
{
    /* Out of the task's group, so that proctrack/pgid does not wait for a child that is stuck. */
    setpgid(0, 0);
    keep_only(input, child->write_end, extra);
    let_faults_end_us(timeout_ms);
}

static int run_child(void *context)
{
    const struct child *child = context;

    child->run(child);
    _exit(EXIT_FAILURE);
}

/* fork()'s handlers are Slurm's, and the child has no use for them. */
static pid_t fork_without_handlers(void)
{
#ifdef HAVE__FORK
    return _Fork();
#else
    return fork();
#endif
}

/* The middle process of a double fork, which leaves the child an orphan. */
static int run_intermediate(void *context)
{
    struct child *child = context;
    const pid_t pid =
        child->memory == CHILD_SHARES_MEMORY
            ? clone(run_child, child->stack + STACK_BYTES / 2, CLONE_VM | SIGCHLD, child)
            : fork_without_handlers();

    if (pid == 0)
        run_child(child);
    child->pid = pid;
    _exit(EXIT_SUCCESS);
}

static void detach(struct child *child)
{
    sigset_t all;
    sigset_t original;

    /* One of slurmstepd's signal handlers must not run in a process that shares its memory. */
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &original);
    /* With no exit signal, so that none is left pending for the task's program. */
    const pid_t intermediate = clone(run_intermediate, child->stack + STACK_BYTES,
                                     CLONE_VM | CLONE_VFORK | CLONE_FILES, child);
    if (intermediate > 0)
        waitpid(intermediate, NULL, (int)__WALL);
    sigprocmask(SIG_SETMASK, &original, NULL);
}

bool child_start(struct child *child)
{
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) != 0)
        return false;
    child->read_end = ends[0];
    child->write_end = ends[1];
    child->pid = -1;
    child->stack = mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (child->stack != MAP_FAILED) {
        detach(child);
        /* A child that shares memory may still be on this stack. The task's exec unmaps it. */
        if (child->memory == CHILD_COPIES_MEMORY)
            munmap(child->stack, STACK_BYTES);
    }
    close(child->write_end);
    if (child->pid < 0)
        close(child->read_end);
    return child->pid > 0;
}

/* A child that shares memory shares errno too, so no decision here rests on it. */
size_t child_read(struct child *child, void *bytes, size_t size, int64_t deadline)
{
    struct pollfd readable = {.fd = child->read_end, .events = POLLIN};
    size_t length = 0;

    while (length < size && !child->late) {
        const struct timespec left = clock_left(deadline);
        if (ppoll(&readable, 1, &left, NULL) <= 0) {
            child->late = clock_us() >= deadline;
            continue;
        }

        const ssize_t got = read(child->read_end, (char *)bytes + length, size - length);
        if (got <= 0)
            break;
        length += (size_t)got;
    }
    return length;
}

/* While the pipe is open the child is alive, and so its id is still its own. */
static bool child_is_alive(const struct child *child)
{
    struct pollfd hung_up = {.fd = child->read_end};

    return poll(&hung_up, 1, 0) == 0;
}

/* Slurm drains a node if it cannot empty a step's cgroups. The root of each hierarchy takes any
 * process, even one that sleeps in the kernel. Slurm looks for the hierarchies below /sys too. */
static void move_to_root_cgroups(pid_t pid)
{
    FILE *mounts = setmntent("/proc/self/mounts", "re");
    struct mntent mount;
    char line[PATH_MAX];

    while (mounts && getmntent_r(mounts, &mount, line, sizeof line)) {
        char path[PATH_MAX];
        if (!text_starts(mount.mnt_type, "cgroup") || !text_starts(mount.mnt_dir, "/sys/"))
            continue;
        (void)snprintf(path, sizeof path, "%s/cgroup.procs", mount.mnt_dir);

        const int fd = open(path, O_WRONLY | O_CLOEXEC);
        if (fd >= 0) {
            dprintf(fd, "%jd", (intmax_t)pid);
            close(fd);
        }
    }
    if (mounts)
        endmntent(mounts);
}

/* A child that a dead file system holds past SIGKILL never runs again, so it gains nothing by
 * leaving the step. Only root can move it. */
static void kill_child(const struct child *child)
{
    kill(child->pid, SIGKILL);
    if (geteuid() == 0 && child_is_alive(child))
        move_to_root_cgroups(child->pid);
}

void child_finish(struct child *child, bool kill_it)
{
    if (kill_it && child_is_alive(child))
        kill_child(child);
    close(child->read_end);
}
