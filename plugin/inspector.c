#include "inspector.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "wire/observations.h"

enum {
    /* The kernel's overflow gid, which distributions name nobody or nogroup. */
    NO_GROUP = 65534,
    /* How much longer than the probes their report may take. */
    PROBE_GRACE_MS = 1000,
};

_Static_assert((int)OBSERVATIONS_FD == (int)CHILD_EXTRA_FD, "where the inspector finds the report");

/* -1 on failure. A file rather than a pipe, so that writing never waits for the reader. */
static int write_request(struct arena *arena, const struct inspector_request *request)
{
    const struct text bytes = request_encode(arena, request);
    struct rlimit file_size;

    /* A write past this limit would end the task with SIGXFSZ. */
    if (getrlimit(RLIMIT_FSIZE, &file_size) != 0 || file_size.rlim_cur < bytes.length)
        return -1;

    const int fd = memfd_create("hpccheck-request", MFD_CLOEXEC);
    if (fd < 0 || write(fd, bytes.data, bytes.length) == (ssize_t)bytes.length)
        return fd;
    close(fd);
    return -1;
}

/* An image's loader and libraries are the user's code, and may not run the inspector at all. A
 * task that has entered a user namespace, as under pyxis, may chroot() until its exec. */
static bool return_to_node_root(int node_root)
{
    return node_root >= 0 && fchdir(node_root) == 0 && chroot(".") == 0;
}

/* This process is outside the step's tasks, so the user must not be able to trace it and keep it.
 * A gid that is not theirs sees to that. The C library's wrappers would wait for slurmstepd's
 * other threads, which do not exist here. */
static bool drop_root(const struct inspector *inspector)
{
    const uid_t uid = inspector->request->step.uid;

    return (inspector->group_count > 0
                ? syscall(SYS_setgroups, inspector->group_count, inspector->groups)
                : syscall(SYS_setgroups, 1, &inspector->gid)) == 0 &&
           syscall(SYS_setresgid, NO_GROUP, NO_GROUP, NO_GROUP) == 0 &&
           syscall(SYS_setresuid, uid, uid, uid) == 0 && getuid() == uid && geteuid() == uid;
}

static _Noreturn void give_up(int fd, enum reply_status status, int error)
{
    struct reply_header header = reply_header_make(status);

    header.error = error;
    _exit(write(fd, &header, sizeof header) > 0 ? EXIT_SUCCESS : EXIT_FAILURE);
}

/* The environment is empty, so that no LD_* variable loads anything into the inspector. */
static void become_inspector(const struct child *child)
{
    const struct inspector *inspector = child->context;
    char path[] = INSPECTOR_PATH;
    char *const argv[] = {path, NULL};
    char *const env[] = {NULL};

    if (inspector->in_other_root && !return_to_node_root(inspector->node_root))
        give_up(child->write_end, REPLY_OTHER_ROOT, 0);
    child_settle(child, inspector->request_file,
                 inspector->request->has_observations ? inspector->observations_fd : -1,
                 inspector->request->settings.timeout_ms);
    if (!inspector->drops_root || (chdir("/") == 0 && drop_root(inspector)))
        execve(path, argv, env);
    give_up(STDOUT_FILENO, REPLY_EXEC_FAILED, errno);
}

static enum inspector_result result_without_plan(const struct reply_header *header)
{
    switch (header->status) {
    case REPLY_TOO_LARGE:
        return INSPECTOR_TOO_LARGE;
    case REPLY_NO_MEMORY:
        return INSPECTOR_NO_MEMORY;
    case REPLY_BAD_REQUEST:
        return INSPECTOR_OTHER_VERSION;
    case REPLY_OTHER_ROOT:
        return INSPECTOR_OUT_OF_REACH;
    case REPLY_EXEC_FAILED:
        return header->error == EAGAIN || header->error == ENOMEM ? INSPECTOR_NOT_STARTED
                                                                  : INSPECTOR_MISSING;
    default:
        return INSPECTOR_CRASHED;
    }
}

static enum inspector_result read_reply(struct inspector *inspector, struct plan *plan,
                                        int64_t deadline)
{
    struct child *child = &inspector->child;
    struct reply_header header;
    const size_t got = child_read(child, &header, sizeof header, deadline);

    if (got >= sizeof header.version &&
        memcmp(header.version, protocol_version, sizeof header.version) != 0)
        return INSPECTOR_OTHER_VERSION;
    if (got == sizeof header && header.status != REPLY_PLAN) {
        inspector->error = header.error;
        return result_without_plan(&header);
    }
    if (got == sizeof header && header.plan_bytes <= sizeof *plan &&
        child_read(child, plan, header.plan_bytes, deadline) == header.plan_bytes &&
        plan_is_whole(plan, header.plan_bytes))
        return INSPECTOR_PLANNED;
    return child->late ? INSPECTOR_LATE : INSPECTOR_CRASHED;
}

enum inspector_result inspector_ask(struct arena *arena, struct inspector *inspector,
                                    struct plan *plan)
{
    const int64_t deadline = clock_after_ms(inspector->request->settings.timeout_ms);

    inspector->request_file = write_request(arena, inspector->request);
    if (inspector->request_file < 0)
        return INSPECTOR_NOT_STARTED;
    /* Only slurmstepd has root to drop. Otherwise this is a task, whose launch a copy would slow.
     */
    inspector->child =
        (struct child){become_inspector, inspector, .shares_memory = !inspector->drops_root};
    inspector->started = child_start(&inspector->child);
    close(inspector->request_file);
    if (!inspector->started)
        return INSPECTOR_NOT_STARTED;

    const enum inspector_result result = read_reply(inspector, plan, deadline);
    inspector->busy = result != INSPECTOR_PLANNED || plan->probes;
    return result;
}

const char *inspector_probe_report(struct arena *arena, struct inspector *inspector)
{
    char *report = arena_alloc(arena, PLAN_PROBE_REPORT_BYTES);
    const size_t size = child_read(&inspector->child, report, PLAN_PROBE_REPORT_BYTES,
                                   clock_after_ms(PLAN_PROBES_MS + PROBE_GRACE_MS));

    inspector->busy = size == 0 || report[size - 1] != '\0';
    return inspector->busy ? NULL : report;
}

void inspector_finish(struct inspector *inspector)
{
    if (inspector->started)
        child_finish(&inspector->child, inspector->busy);
    inspector->started = false;
}
