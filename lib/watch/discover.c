#include "watch/discover.h"

#include "base/file.h"
#include "program/launcher.h"

struct search_state {
    struct subjects *subjects;
    struct look *look;
};

static bool suspects_node(const struct subject *subject)
{
    for (size_t i = 0; i < subject->suspicions.count; i++)
        if (subject->suspicions.items[i].finding.scope == SCOPE_NODE)
            return true;
    return false;
}

/* mpirun has come as far as starting a rank, so what would have stopped it has not. But the node's
 * state, such as a full disk, can still stop the ranks. */
static void clear_launchers(const struct subjects *subjects)
{
    for (size_t i = 0; i < subjects->count; i++)
        if (subjects->items[i]->seen.caller == CALLER_IS_LAUNCHER &&
            !suspects_node(subjects->items[i]))
            subject_clear(subjects->items[i]);
}

static enum discovery_result follow(struct search_state *state, struct discovery discovery)
{
    struct subjects *subjects = state->subjects;

    if (subjects->count == MAX_SUBJECTS)
        return DISCOVERY_UNREADABLE;
    discovery.request = subjects->request;
    discovery.is_task = discovery.process.pid == subjects->tree.root;

    const enum discovery_result result =
        subject_discover(&discovery, &subjects->items[subjects->count]);
    if (result != DISCOVERY_FOLLOWED)
        return result;
    if (discovery.launcher)
        clear_launchers(subjects);
    subjects->count++;
    state->look->found_news = true;
    return result;
}

/* `srun` is one that the launcher has started, or 0. */
static bool follow_launcher(struct arena *arena, struct search_state *state, pid_t pid, pid_t srun)
{
    struct discovery discovery = {.executable = file_link(arena, process_path(arena, pid, "exe")),
                                  .is_launcher = true,
                                  .srun = srun};

    return discovery.executable && launcher_runtime(path_base(discovery.executable)) &&
           process_read(arena, pid, &discovery.process) &&
           follow(state, discovery) == DISCOVERY_FOLLOWED;
}

/* One process stands for all that run the same executable under the same launcher. */
static struct subject *find_alike(const struct subjects *subjects, const struct tree_entry *entry,
                                  const char *executable)
{
    for (size_t i = 0; i < subjects->count; i++) {
        struct subject *subject = subjects->items[i];
        if (subject->seen.fate == FATE_RUNNING &&
            (subject->process.pid == entry->process.pid ||
             (subject->launcher == entry->launcher && text_is(subject->executable, executable))))
            return subject;
    }
    return NULL;
}

/* Returns false if the process must be read again at the next look. */
static bool read_mappings(struct arena *arena, struct search_state *state, struct tree_entry *entry,
                          const char *executable, struct subject *own)
{
    const pid_t pid = entry->process.pid;
    struct code_files files;
    const enum maps_status status = maps_read(arena, pid, &files);

    entry->is_finished = status == MAPS_TOO_MANY;
    if (status != MAPS_READ)
        return false;

    struct screen *screen = &state->subjects->screen;
    const struct screened_process process = {pid, executable, files};
    if (own && text_is(own->executable, executable) && start_sign_holds(&own->sign, files)) {
        if (own->seen.may_load_pmi && screen_count(screen, &process, FILE_PMI, 1) > 0)
            own->seen.has_loaded_pmi = true;
        return true;
    }
    /* It has become another program. */
    if (own)
        subject_clear(own);

    const size_t mpi_files =
        screen_count(screen, &process, FILE_MPI, entry->rejected_mpi_files + 1);
    if (mpi_files == 0 || mpi_files == entry->rejected_mpi_files)
        return true;

    const enum discovery_result result =
        follow(state, (struct discovery){.process = entry->process,
                                         .executable = executable,
                                         .files = files,
                                         .launcher = entry->launcher});
    entry->rejected_mpi_files =
        result == DISCOVERY_REJECTED ? screen_count(screen, &process, FILE_MPI, files.count) : 0;
    return result != DISCOVERY_UNREADABLE;
}

/* Returns as read_mappings() does. */
static bool read_process(struct arena *arena, struct search_state *state, struct tree_entry *entry)
{
    const pid_t pid = entry->process.pid;
    const char *executable = file_link(arena, process_path(arena, pid, "exe"));

    if (!executable)
        return false;
    entry->is_launcher = launcher_runtime(path_base(executable)) != NULL;
    /* An Open MPI that runs alone starts an orted for itself. */
    entry->starts_tasks = !entry->launcher && !text_is(path_base(executable), "orted") &&
                          (entry->is_launcher || text_is(path_base(executable), "srun"));
    /* Below a launcher this is a daemon, or a rank before its exec. */
    if (entry->is_launcher && entry->launcher)
        return true;
    if (entry->is_launcher || (entry->launcher && text_is(path_base(executable), "srun"))) {
        entry->is_finished = entry->is_launcher
                                 ? follow_launcher(arena, state, pid, 0)
                                 : follow_launcher(arena, state, entry->launcher, pid);
        return entry->is_finished;
    }
    if (!entry->launcher)
        meeting_notice(arena, &state->subjects->meeting, &entry->process, executable);
    /* Most programs that a batch script runs by itself are meant to run alone. */
    if (state->subjects->request->step->is_batch && !entry->launcher && !entry->runs_alone)
        return true;

    struct subject *alike = find_alike(state->subjects, entry, executable);
    if (alike && (alike->process.pid != pid ||
                  (alike->seen.progress == MPI_STARTED && !alike->seen.may_load_pmi)))
        return true;
    return read_mappings(arena, state, entry, executable, alike);
}

static void visit(struct arena *arena, struct tree_entry *entry, void *context)
{
    struct search_state *state = context;

    if (!read_process(arena, state, entry))
        return;
    entry->read_at_bytes = entry->process.mapped_bytes;
    state->look->read_processes = true;
}

void subjects_discover(struct arena *arena, struct subjects *subjects, struct look *look)
{
    struct search_state state = {subjects, look};

    tree_walk(arena, &subjects->tree, visit, &state);
}
