#include "site_file.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "child.h"
#include "pause.h"

/* Only root may open it, since whoever holds a lock keeps slurmstepd from reading the settings. */
#define LOCK_DIRECTORY "/run/hpccheck"

enum {
    LOCK_RETRY_MS = 1,
    /* However short timeout= is, a file system that works must get the time to answer. */
    MIN_TIMEOUT_MS = 500,
};

/* Each path has two bytes of the lock file. The locks belong to the open file, which the child
 * inherits, so the kernel holds them for exactly as long as the child exists. */
enum lock_byte {
    LOCK_BUSY,
    LOCK_STUCK,
};

struct attempt {
    const struct site_file_work *work;
    /* -1 if there is no lock file, as for an ordinary user. */
    int locks;
};

static struct flock lock_of(const char *path, enum lock_byte byte)
{
    uint32_t hash = 0;

    for (const char *at = path; *at; at++)
        hash = hash * 31 + (unsigned char)*at;
    return (struct flock){.l_type = F_WRLCK, .l_start = 2 * (off_t)hash + byte, .l_len = 1};
}

static bool try_lock(const struct attempt *attempt, enum lock_byte byte)
{
    struct flock lock = lock_of(attempt->work->path, byte);

    return fcntl(attempt->locks, F_OFD_SETLK, &lock) == 0 || (errno != EAGAIN && errno != EACCES);
}

static bool another_is_stuck(const struct attempt *attempt)
{
    struct flock lock = lock_of(attempt->work->path, LOCK_STUCK);

    return fcntl(attempt->locks, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

static int open_locks(void)
{
    if (geteuid() != 0)
        return -1;
    mkdir(LOCK_DIRECTORY, S_IRWXU);
    return open(LOCK_DIRECTORY "/locks", O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC,
                S_IRUSR | S_IWUSR);
}

static bool await_lock(const struct attempt *attempt, int64_t deadline)
{
    while (attempt->locks >= 0 && !try_lock(attempt, LOCK_BUSY)) {
        if (another_is_stuck(attempt) || clock_us() >= deadline)
            return false;
        pause_ms(LOCK_RETRY_MS);
    }
    return true;
}

static void run_child(const struct child *child)
{
    const struct attempt *attempt = child->context;

    child_settle(child, attempt->locks, -1, attempt->work->timeout_ms);
    /* If it is left behind, it must not pass for a slurmstepd. */
    prctl(PR_SET_NAME, "hpccheck-file");
    attempt->work->run(attempt->work);
    _exit(EXIT_SUCCESS);
}

static ssize_t fail_with(int error)
{
    errno = error;
    return -1;
}

static ssize_t run_locked(struct attempt *attempt, int64_t deadline, void *answer, size_t capacity)
{
    struct child child = {run_child, attempt};

    if (!child_start(&child))
        return fail_with(EAGAIN);

    const size_t size = child_read(&child, answer, capacity, deadline);
    if (child.late && attempt->locks >= 0)
        try_lock(attempt, LOCK_STUCK);
    child_finish(&child, child.late);
    return child.late ? fail_with(ETIMEDOUT) : (ssize_t)size;
}

ssize_t site_file_run(const struct site_file_work *work, void *answer, size_t capacity)
{
    const int64_t deadline =
        clock_after_ms(work->timeout_ms > MIN_TIMEOUT_MS ? work->timeout_ms : MIN_TIMEOUT_MS);
    struct attempt attempt = {work, open_locks()};
    const ssize_t size = await_lock(&attempt, deadline)
                             ? run_locked(&attempt, deadline, answer, capacity)
                             : fail_with(ETIMEDOUT);
    const int error = errno;

    if (attempt.locks >= 0)
        close(attempt.locks);
    errno = error;
    return size;
}
