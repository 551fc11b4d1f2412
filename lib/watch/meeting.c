#include "watch/meeting.h"

#include "base/bounds.h"
#include "base/clock.h"
#include "base/env.h"
#include "base/file.h"
#include "command/python.h"
#include "process/rendezvous.h"
#include "watch/judge.h"

enum {
    /* The kernel takes milliseconds to list a node's sockets. */
    SOCKET_READING_MS = 10000,
    MAX_CHILDREN_READ = 4,
};

struct reading {
    struct snapshot snapshot;
    struct program *program;
};

static void read_in_root(struct arena *rooted, void *context)
{
    struct reading *reading = context;

    if (snapshot_complete(rooted, &reading->snapshot))
        reading->program = snapshot_python(rooted, &reading->snapshot);
}

/* The result lasts as long as `arena`, which does not enter the process's root. */
static struct reading read_launcher(struct arena *arena, pid_t pid)
{
    struct arena **rooted = arena_guard(arena, sizeof(struct arena *), arena_free_at);
    struct reading reading = {{pid, file_link(arena, process_path(arena, pid, "exe"))}};

    *rooted = arena_new();
    if (*rooted && reading.snapshot.executable)
        arena_try(*rooted, read_in_root, &reading);
    return reading;
}

static bool is_alive(struct arena *arena, const struct process *known, struct process *now)
{
    return known->pid != 0 && process_read(arena, known->pid, now) && !now->is_zombie &&
           now->start_time == known->start_time;
}

void meeting_notice(struct arena *arena, struct meeting *meeting, const struct process *process,
                    const char *executable)
{
    struct python_call call;
    struct process now;

    if (process->pid == meeting->process.pid || !python_is_interpreter(path_base(executable)) ||
        !python_call_of(process_list(arena, process->pid, "cmdline", MAX_PROCESS_LIST_BYTES),
                        &call) ||
        !runtime_is_python_launcher(python_call_name(&call)) ||
        is_alive(arena, &meeting->process, &now))
        return;

    const struct program *program = read_launcher(arena, process->pid).program;
    if (!program)
        return;
    *meeting = (struct meeting){*process, .next_reading_us = clock_after_ms(SOCKET_READING_MS)};
    meeting->is_open = runtime_find_rendezvous(program, &meeting->signs);
}

/* Loading may take minutes on a busy file system, and is no waiting. */
static bool has_arrived(struct arena *arena, struct meeting *meeting)
{
    const pid_t pid = meeting->process.pid;
    const char *name = process_text(arena, pid, "comm");

    if (name && text_is(text_trim(arena, name), meeting->signs.process_name))
        return true;
    if (clock_us() < meeting->next_reading_us)
        return false;
    meeting->next_reading_us = clock_after_ms(SOCKET_READING_MS);
    return port_use_read(arena, pid, meeting->signs.port).is_client;
}

/* While it loads, it may run other programs. */
static bool has_workers(struct arena *arena, const struct meeting *meeting,
                        const struct process *launcher)
{
    pid_t children[MAX_CHILDREN_READ];
    const size_t count = process_children(arena, launcher, children, COUNT_OF(children));

    /* A worker has come and gone since the last look. */
    if (meeting->arrived_us != 0 && launcher->child_faults != meeting->process.child_faults)
        return true;
    for (size_t i = 0; i < count; i++)
        if (meeting->arrived_us != 0 ||
            env_get(process_list(arena, children[i], "environ", MAX_PROCESS_LIST_BYTES),
                    meeting->signs.worker_variable))
            return true;
    return false;
}

static void judge(struct arena *arena, pid_t pid, struct request request,
                  const struct rendezvous *rendezvous, struct subject *subject)
{
    const struct reading reading = read_launcher(arena, pid);

    if (!reading.program)
        return;
    request.rendezvous = rendezvous;

    const struct inspection *inspection =
        judge_process(arena, &request, &reading.snapshot, reading.program, NULL);
    subject->logged = logged_program_of(arena, inspection, NULL);
    for (size_t i = 0; i < inspection->findings.count; i++)
        if (inspection->findings.items[i]->symptom == SYMPTOM_RENDEZVOUS)
            suspicions_add(&subject->suspicions,
                           &(struct suspicion){*inspection->findings.items[i], EVIDENCE_SEEN});
}

struct subject meeting_look(struct arena *arena, struct meeting *meeting,
                            const struct request *request)
{
    struct subject subject = {.suspicions.arena = arena};
    struct process launcher;

    meeting->is_open = meeting->is_open && is_alive(arena, &meeting->process, &launcher);
    if (!meeting->is_open)
        return subject;
    if (meeting->arrived_us == 0 && has_arrived(arena, meeting)) {
        meeting->arrived_us = clock_us();
        meeting->process = launcher;
    }

    struct rendezvous rendezvous = {has_workers(arena, meeting, &launcher)};
    if (!rendezvous.has_workers) {
        if (meeting->arrived_us == 0 ||
            clock_us() - meeting->arrived_us < OVERDUE_SECONDS * INT64_C(1000000))
            return subject;
        rendezvous.store = port_use_read(arena, launcher.pid, meeting->signs.port);
    }
    meeting->is_open = false;
    judge(arena, launcher.pid, *request, &rendezvous, &subject);
    return subject;
}
