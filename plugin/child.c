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
#include "process/kernel.h"

enum {
    /* Without close_range(): slurmstepd's descriptors are far below its limit. */
    CLOSE_BY_HAND_BELOW = 4096,
    /* The intermediate process runs on the upper half, and the child on the lower. */
    STACK_BYTES = 2 << 20,
    /* A process that SIGKILL has not ended by then is held by a file system. */
    KILL_PATIENCE_MS = 20,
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

/* The middle process of a double fork, which leaves the child an orphan. It shares the starter's
 * memory and descriptors, and the starter sleeps until it has ended. */
static int run_intermediate(void *context)
{
    struct child *child = context;
    const int flags = (child->shares_memory ? CLONE_VM : 0) | KERNEL_CLONE_PIDFD | SIGCHLD;

    /* Not fork(), whose handlers are Slurm's, and which gives no pidfd. */
    child->pid = clone(run_child, child->stack + STACK_BYTES / 2, flags, child, &child->pidfd);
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
    child->pid = child->pidfd = -1;
    child->stack = mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (child->stack != MAP_FAILED) {
        detach(child);
        /* A child that shares memory may still be on this stack. The task's exec unmaps it. */
        if (!child->shares_memory)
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
    struct pollfd ended = {.fd = child->pidfd, .events = POLLIN};

    /* A cgroup takes only an id. That is the child's own for as long as the child has not ended. */
    if (syscall(KERNEL_PIDFD_SEND_SIGNAL, child->pidfd, SIGKILL, NULL, 0) == 0 && geteuid() == 0 &&
        poll(&ended, 1, KILL_PATIENCE_MS) <= 0)
        move_to_root_cgroups(child->pid);
}

void child_finish(struct child *child, bool kill_it)
{
    if (kill_it)
        kill_child(child);
    if (child->pidfd >= 0)
        close(child->pidfd);
    close(child->read_end);
}
