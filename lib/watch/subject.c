#include "watch/subject.h"

#include <unistd.h>

#include "base/bounds.h"
#include "base/clock.h"
#include "base/file.h"
#include "node/isolated.h"
#include "node/node.h"
#include "process/cpus.h"
#include "program/files.h"
#include "program/launcher.h"
#include "program/mpi.h"
#include "program/transport.h"
#include "watch/judge.h"

/* A process may have run for this long before a look has found it. */
enum {
    FOUND_WITHIN_MS = 200
};

/* Three arenas are at work here. The process's files are read in one that has entered its root, and
 * the node's in a plain one. Both are freed at once, and only the subject's own is kept. */
struct examination {
    const struct discovery *discovery;
    struct arena *rooted;
    struct arena *plain;
    struct snapshot snapshot;
    struct program *program;
    struct start_sign sign;
    struct launcher launcher;
    const struct inspection *inspection;
    struct subject *subject;
    enum discovery_result result;
};

static enum mpi_caller caller_of(const struct program *program)
{
    const struct program_files *files = program->files;

    if (command_only_asks(program->command))
        return CALLER_NONE;
    if (files->mpi_was_opened)
        return CALLER_LOADED_CODE;
    if (!files->mpi_caller)
        return CALLER_NONE;
    return files->mpi_caller == files_executable(files) ? CALLER_EXECUTABLE : CALLER_LIBRARY;
}

/* Where a daemon's own output is thrown away, mpirun has started the ranks of its own node itself.
 * The watcher there speaks for the job, if that node has any. */
static bool is_for_another_watcher(const struct examination *examination,
                                   const struct finding *finding)
{
    return examination->subject->must_carry_message &&
           (finding->scope == SCOPE_STEP || finding->symptom == SYMPTOM_NO_CONNECTION) &&
           !examination->launcher.node_has_first_rank;
}

static void keep_connection_query(const struct examination *examination)
{
    const struct inspection *inspection = examination->inspection;
    const struct isolated_interfaces *isolated = inspection->node->isolated;
    struct subject *subject = examination->subject;
    struct connection_query *query = &subject->connection_query;

    for (size_t i = 0; i < isolated->count; i++)
        strings_add(subject->arena, &query->isolated,
                    text_copy(subject->arena, isolated->items[i].address));
    query->has_local_peers =
        inspection->step->local_tasks > 1 &&
        transport_choose(examination->plain, examination->program, inspection->node)
            ->tcp_within_node;
}

static void keep_findings(const struct examination *examination)
{
    const struct inspection *inspection = examination->inspection;

    for (size_t i = 0; i < inspection->findings.count; i++) {
        const struct finding *finding = inspection->findings.items[i];
        const bool runs_alone = inspection->step->is_batch && !examination->launcher.runtime;
        if ((runs_alone && finding->id != CHECK_NO_LAUNCHER) || finding->speaks == SPEAKS_NEVER ||
            is_for_another_watcher(examination, finding) ||
            (examination->discovery->is_launcher && finding->symptom != SYMPTOM_FAILURE))
            continue;
        if (finding->symptom == SYMPTOM_SHARED_CPUS)
            examination->subject->local_ranks = examination->launcher.local_ranks;
        if (finding->symptom == SYMPTOM_NO_CONNECTION)
            keep_connection_query(examination);
        suspicions_add(&examination->subject->suspicions, &(struct suspicion){*finding});
    }
}

static void describe_mpi(const struct examination *examination, struct subject *subject)
{
    const struct program *program = examination->program;
    const struct launcher *launcher = &examination->launcher;
    const struct mpi *mpi = program->mpi;

    subject->sign = examination->sign;
    subject->seen.caller = caller_of(program);
    subject->seen.may_load_pmi =
        mpi->runtime->pmi_library_variable &&
        (mpi->pmi_loader.named == LIBRARY_UNSET || mpi->pmi_loader.named == LIBRARY_MISSING);
    subject->seen.has_loaded_pmi =
        subject->seen.may_load_pmi &&
        snapshot_has_pmi_library(examination->rooted, &examination->snapshot, program);
    subject->must_carry_message = subject->launcher &&
                                  launcher->runtime->launch.discards_daemon_output &&
                                  launcher_is_daemon(path_base(launcher->path)) &&
                                  !examination->discovery->request->step->is_batch;
}

static void keep(struct arena *arena, void *context)
{
    struct examination *examination = context;
    const struct discovery *discovery = examination->discovery;
    struct subject *subject = arena_alloc(arena, sizeof *subject);

    *subject = (struct subject){arena,
                                discovery->process,
                                .executable = text_copy(arena, discovery->executable),
                                .launcher = discovery->launcher,
                                .logged = logged_program_of(arena, examination->inspection, NULL),
                                .suspicions.arena = arena,
                                .seen = {CALLER_IS_LAUNCHER, .is_task = discovery->is_task},
                                .found_us = clock_us()};
    subject->logged.seen = SEEN_WHILE_RUNNING;
    examination->subject = subject;
    if (!discovery->is_launcher)
        describe_mpi(examination, subject);
    keep_findings(examination);
}

static void identify_launcher(struct examination *examination)
{
    const struct discovery *discovery = examination->discovery;
    struct arena *arena = examination->plain;
    struct strings argv = {0};
    struct strings env = {0};

    if (discovery->srun) {
        argv = process_list(arena, discovery->srun, "cmdline", MAX_PROCESS_LIST_BYTES);
        env = process_list(arena, discovery->srun, "environ", MAX_PROCESS_LIST_BYTES);
    }
    examination->program = snapshot_launcher(examination->rooted, &examination->snapshot);
    examination->launcher = launcher_of_self(arena, discovery->executable, argv, env);
}

static uint32_t cpus_from_task(const struct examination *examination)
{
    const struct discovery *discovery = examination->discovery;
    const uint32_t cpus = process_cpus(examination->plain, discovery->launcher);

    return cpus == discovery->request->step->cpus ? cpus : 0;
}

/* `launcher` is the executable of the launcher that has started the process, or NULL. */
static bool identify_program(struct examination *examination, const char *launcher)
{
    struct program *program = snapshot_program(examination->rooted, &examination->snapshot);

    if (program->unknown || !program->mpi->runtime ||
        !start_sign_find(examination->rooted, examination->snapshot.pid, program,
                         examination->snapshot.files, &examination->sign))
        return false;
    examination->program = program;
    if (launcher) {
        examination->launcher = launcher_of_rank(examination->rooted, launcher, program);
        examination->launcher.cpus = cpus_from_task(examination);
    }
    return true;
}

static void examine(struct arena *rooted, void *context)
{
    struct examination *examination = context;
    const struct discovery *discovery = examination->discovery;
    const char *launcher = discovery->launcher
                               ? file_link(rooted, process_path(rooted, discovery->launcher, "exe"))
                               : NULL;

    examination->rooted = rooted;
    examination->snapshot =
        (struct snapshot){discovery->process.pid, discovery->executable, .files = discovery->files};
    if ((discovery->launcher && !(launcher && launcher_runtime(path_base(launcher)))) ||
        !snapshot_complete(rooted, &examination->snapshot))
        return;
    if (discovery->is_launcher) {
        identify_launcher(examination);
    } else if (!identify_program(examination, launcher)) {
        examination->result = DISCOVERY_REJECTED;
        return;
    }
    examination->inspection = judge_process(
        examination->plain, discovery->request, &examination->snapshot, examination->program,
        examination->launcher.runtime ? &examination->launcher : NULL);

    struct arena *own = arena_new();
    if (own && arena_try(own, keep, examination))
        examination->result = DISCOVERY_FOLLOWED;
    else
        arena_free(own);
}

static void examine_in_plain_arena(struct arena *plain, void *context)
{
    struct examination *examination = context;
    struct arena **rooted = arena_guard(plain, sizeof(struct arena *), arena_free_at);

    examination->plain = plain;
    *rooted = arena_new();
    if (*rooted)
        arena_try(*rooted, examine, examination);
}

enum discovery_result subject_discover(const struct discovery *discovery, struct subject **subject)
{
    struct examination examination = {discovery, .result = DISCOVERY_UNREADABLE};
    /* First, since a process that aborts may be gone before it has been judged. */
    const int pidfd = process_open(discovery->process.pid);

    if (pidfd < 0)
        return DISCOVERY_UNREADABLE;
    arena_run(examine_in_plain_arena, &examination);
    if (examination.result != DISCOVERY_FOLLOWED) {
        close(pidfd);
        return examination.result;
    }
    *subject = examination.subject;
    (*subject)->pidfd = pidfd;
    return DISCOVERY_FOLLOWED;
}

static void read_fate(struct arena *arena, struct subject *subject)
{
    struct observation *seen = &subject->seen;
    int status = 0;

    if (!process_wait_status(arena, &subject->process, subject->pidfd, &status) ||
        status_is_cancellation(status)) {
        seen->fate = FATE_UNKNOWN;
        return;
    }
    seen->fate = status == 0 ? FATE_SUCCEEDED : FATE_FAILED;
    seen->exit_status = WIFEXITED(status) ? (uint8_t)WEXITSTATUS(status) : 0;
}

static void observe_cpus(struct arena *arena, struct subject *subject, int64_t now)
{
    const uint32_t cpus = process_cpus_of_ranks(arena, subject->launcher, subject->local_ranks);

    if (cpus == 0 || cpus >= subject->local_ranks)
        subject->shared_cpus_us = 0;
    else if (subject->shared_cpus_us == 0)
        subject->shared_cpus_us = now;
    subject->seen.shared_cpus_ms =
        subject->shared_cpus_us ? (now - subject->shared_cpus_us) / 1000 : 0;
}

static void observe_connections(struct arena *arena, struct subject *subject)
{
    struct observation *seen = &subject->seen;

    subject->connection_query.age_ms = seen->watched_ms + FOUND_WITHIN_MS;

    const struct connections now =
        connections_read(arena, subject->process.pid, subject->connection_query);
    /* A process that has ended can no longer be read, which tells nothing. */
    if (process_has_ended(subject->pidfd))
        return;
    seen->connections.leave_node |= now.leave_node;
    seen->connections.went_astray |= now.went_astray;
}

static void observe(struct arena *arena, struct subject *subject, int64_t now)
{
    struct observation *seen = &subject->seen;

    if (seen->fate == FATE_RUNNING) {
        if (seen->progress != MPI_STARTED && seen->caller != CALLER_IS_LAUNCHER) {
            const enum mpi_progress progress = start_sign_read(arena, &subject->sign);
            seen->progress = progress > seen->progress ? progress : seen->progress;
            subject->started_us = now;
        }
        if (subject->local_ranks > 0)
            observe_cpus(arena, subject, now);
        seen->watched_ms = (now - subject->found_us) / 1000;
        seen->started_ms = seen->progress == MPI_STARTED ? (now - subject->started_us) / 1000 : 0;
        if (seen->progress == MPI_STARTED && subject->connection_query.isolated.count > 0)
            observe_connections(arena, subject);
    }
    if (seen->fate == FATE_RUNNING && process_has_ended(subject->pidfd))
        read_fate(arena, subject);
}

void subject_update(struct arena *arena, struct subject *subject)
{
    observe(arena, subject, clock_us());
    for (size_t i = 0; i < subject->suspicions.count; i++) {
        struct suspicion *suspicion = &subject->suspicions.items[i];
        if (suspicion->evidence == EVIDENCE_AWAITED)
            suspicion->evidence = evidence_for(&suspicion->finding, &subject->seen);
    }
}

void subject_clear(struct subject *subject)
{
    subject->suspicions.count = 0;
    subject->seen.fate = FATE_SUCCEEDED;
}

bool subject_awaits_evidence(const struct subject *subject)
{
    for (size_t i = 0; i < subject->suspicions.count; i++)
        if (subject->suspicions.items[i].evidence == EVIDENCE_AWAITED)
            return true;
    return false;
}

void subject_free(struct subject *subject)
{
    close(subject->pidfd);
    arena_free(subject->arena);
}
