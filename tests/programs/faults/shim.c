/* Preloaded into slurmd and the inspector, this injects one fault, since they have no hooks for it.
 *
 * $FAULT_FILE, read as each program starts, holds "POINT ACTION". The points are the plugin's calls
 * of "memfd" and "pipe" and its second "clone"; the inspector's opening ("victim") or mapping
 * ("mapped") of a file called victim; and a number N for the Nth open() of either. When the fault
 * fires, the directory $FAULT_FIRED appears. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define NEXT(name) (__extension__(__typeof__(name) *) dlsym(RTLD_NEXT, #name))
#define CALLED_BY_US() is_ours(__builtin_return_address(0))

static char point[32];
static char action[32];
static char fired[PATH_MAX];
static char victim[PATH_MAX];
static int victim_fd = -1;
/* A symbolic link whose target is the id of the task that started the inspector. */
static char first_task_link[PATH_MAX];
static pid_t first_task;

__attribute__((constructor)) static void read_fault(void)
{
    const char *path = getenv("FAULT_FILE");
    const char *marker = getenv("FAULT_FIRED");
    FILE *file = path && marker ? fopen(path, "re") : NULL;

    if (!file)
        return;
    (void)snprintf(fired, sizeof fired, "%s", marker);
    (void)snprintf(first_task_link, sizeof first_task_link, "%s.task", marker);
    if (fscanf(file, "%31s %31s", point, action) != 2)
        point[0] = '\0';
    (void)fclose(file);
}

static bool is_ours(const void *address)
{
    Dl_info info;

    return point[0] && dladdr(address, &info) &&
           (strstr(info.dli_fname, "spank_hpccheck") ||
            strstr(info.dli_fname, "hpccheck-inspector"));
}

static bool is(const char *name)
{
    return strcmp(action, name) == 0;
}

static void allow_none(int resource)
{
    struct rlimit limit;

    getrlimit(resource, &limit);
    limit.rlim_cur = 0;
    setrlimit(resource, &limit);
}

static void use_up_memory(void)
{
    static void *volatile taken;

    allow_none(RLIMIT_AS);
    do
        taken = malloc(16);
    while (taken);
}

/* As a rebuild might: the reader keeps an emptied file, and the task finds victim.whole there. */
static void truncate_victim(void)
{
    char whole[sizeof victim + sizeof ".whole"];

    (void)snprintf(whole, sizeof whole, "%s.whole", victim);
    if (truncate(victim, 0) != 0 || rename(whole, victim) != 0)
        rmdir(fired);
}

static void note_first_task(void)
{
    char id[16];

    first_task = getpid();
    (void)snprintf(id, sizeof id, "%d", first_task);
    unlink(first_task_link);
    if (is("kill-first-task") && symlink(id, first_task_link) != 0)
        abort();
}

static void kill_first_task(void)
{
    char id[16] = "";

    if (readlink(first_task_link, id, sizeof id - 1) > 0)
        kill((pid_t)strtol(id, NULL, 10), SIGKILL);
}

/* Returns whether the call should fail, with errno set. */
static bool reach(const char *name)
{
    if (strcmp(name, point) != 0)
        return false;
    mkdir(fired, S_IRWXU);
    if (is("segv"))
        (void)raise(SIGSEGV);
    else if (is("abort"))
        abort();
    else if (is("kill"))
        (void)raise(SIGKILL);
    else if (is("no-memory"))
        use_up_memory();
    else if (is("no-descriptors"))
        allow_none(RLIMIT_NOFILE);
    else if (is("no-processes"))
        allow_none(RLIMIT_NPROC);
    else if (is("truncate"))
        truncate_victim();
    else if (is("kill-first-task"))
        kill_first_task();
    while (is("hang") || is("kill-first-task"))
        pause();
    errno = is("eio") ? EIO : ENFILE;
    return is("eio") || is("enfile");
}

static bool reach_open(const char *path, bool is_victim)
{
    static unsigned opens;
    char number[16];

    if (is_victim)
        (void)snprintf(victim, sizeof victim, "%s", path);
    (void)snprintf(number, sizeof number, "%u", ++opens);
    return reach(number) || (is_victim && reach("victim"));
}

/* The C library's headers give the parameters reserved names. */
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
int open(const char *path, int flags, ...)
{
    const bool watched = CALLED_BY_US();
    const bool is_victim = watched && strcmp(basename(path), "victim") == 0;
    va_list arguments;

    va_start(arguments, flags);
    const bool creates = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE;
    const mode_t mode = creates ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    if (watched && reach_open(path, is_victim))
        return -1;

    const int fd = NEXT(open)(path, flags, mode);
    if (watched)
        victim_fd = is_victim ? fd : -1;
    return fd;
}

void *mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
    void *mapping = NEXT(mmap)(address, size, protection, flags, fd, offset);

    if (fd >= 0 && fd == victim_fd)
        reach("mapped");
    return mapping;
}

int pipe2(int ends[2], int flags)
{
    if (CALLED_BY_US()) {
        note_first_task();
        if (reach("pipe"))
            return -1;
    }
    return NEXT(pipe2)(ends, flags);
}

int memfd_create(const char *name, unsigned flags)
{
    return CALLED_BY_US() && reach("memfd") ? -1 : NEXT(memfd_create)(name, flags);
}

/* No caller in these tests passes more than the first of the optional arguments. */
int clone(int (*run)(void *), void *stack, int flags, void *argument, ...)
{
    va_list optional;

    va_start(optional, argument);
    int *pidfd = flags & CLONE_PIDFD ? va_arg(optional, int *) : NULL;
    va_end(optional);
    if (CALLED_BY_US() && getpid() != first_task)
        reach("clone");
    return NEXT(clone)(run, stack, flags, argument, pidfd);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
