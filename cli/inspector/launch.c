/* Before a step's tasks start. */
#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/number.h"
#include "coordinator.h"
#include "inspect/probe.h"
#include "inspector.h"
#include "output/message.h"
#include "output/planner.h"
#include "output/report.h"
#include "slurm/step.h"

_Static_assert(2 * PROBE_TIMEOUT_MS <= PLAN_PROBES_MS, "the plugin waits for both probes");

/* A report shows what each node has found, whatever the others have. */
static void ask_for_second_node(struct arena *arena, const struct work *work,
                                struct findings *findings)
{
    bool is_needed = false;
    size_t kept = 0;

    for (size_t i = 0; i < findings->count; i++)
        is_needed |= findings->items[i]->needs_second_node;
    if (!is_needed || work->job_options.report)
        return;

    const enum tri won = coordinator_ask_election(arena, work, TOPIC_SEEN_ON_TWO_NODES);
    for (size_t i = 0; i < findings->count; i++) {
        struct finding *finding = findings->items[i];
        if (finding->needs_second_node && won == TRI_YES) {
            finding->elected = true;
            finding->doubt = "at least one other node of the step has the same";
        }
        if (!finding->needs_second_node || won != TRI_NO)
            findings->items[kept++] = finding;
    }
    findings->count = kept;
}

static void relay_to_mpirun(struct arena *arena, const struct work *work,
                            const struct inspection *inspection)
{
    for (size_t i = 0; i < inspection->findings.count; i++) {
        const struct finding *finding = inspection->findings.items[i];
        struct text text = {.arena = arena};
        if (!finding->goes_to_mpirun || finding->action != ACTION_WARN)
            continue;
        message_add(&text, &inspection->policy, inspection->step, finding);
        coordinator_relay(arena, work, text_string(&text), finding->harms_only_mpi);
    }
}

struct planning {
    struct work *work;
    /* It outlives the inspection. */
    struct arena *lasting;
    bool fits;
};

static struct request request_of(const struct work *work)
{
    const struct inspector_request *given = &work->request;

    return (struct request){&given->settings, &work->job_options, &work->step, given->slurm_conf,
                            given->slurm_plugin_directory};
}

static void inspect_and_plan(struct arena *arena, void *context)
{
    struct planning *planning = context;
    struct work *work = planning->work;
    const struct request request = request_of(work);

    work->inspection = inspect(arena, &request);
    ask_for_second_node(arena, work, &work->inspection->findings);
    relay_to_mpirun(arena, work, work->inspection);

    struct watch *watch = watch_launch(planning->lasting, &request, work->inspection,
                                       watcher_open_task(arena, &work->watcher));
    planning->fits = plan_make(arena, work->inspection,
                               (uint64_t)(clock_us() - work->request.started_us), work->plan);
    if (planning->fits)
        watcher_prepare(arena, &work->watcher, watch);
}

bool launch_plan(struct arena *arena, struct work *work)
{
    struct planning planning = {work, arena};

    work->inspection_arena = arena_new();
    if (!work->inspection_arena || !arena_try(work->inspection_arena, inspect_and_plan, &planning))
        arena_exhausted(arena);
    return planning.fits;
}

bool batch_plan(struct arena *arena, struct work *work)
{
    const struct request request = request_of(work);

    /* Any counts in the script's environment are of a step that sbatch was run in. */
    work->step.is_batch = work->step.leads = true;
    work->step.tasks = work->step.local_tasks = work->step.nodes = 1;
    work->step.node_index = 0;
    plan_start(work->plan);
    watcher_prepare(arena, &work->watcher,
                    watch_batch(arena, &request, watcher_open_task(arena, &work->watcher)));
    return true;
}

static rlim_t limit_of(uint64_t bytes)
{
    return bytes == UNLIMITED ? RLIM_INFINITY : bytes;
}

/* Slurm applies the propagated limit only after every hook, so this process does not have it. */
static bool take_tasks_memlock(const struct work *work)
{
    const struct memlock *memlock = &work->step.memlock;
    const uint64_t hard = work->plan->raises_hard_memlock ? UNLIMITED : memlock->hard;
    const uint64_t soft = work->plan->raises_soft_memlock ? hard : number_min(memlock->soft, hard);

    return setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){limit_of(soft), limit_of(hard)}) == 0;
}

const char *launch_probe(struct arena *arena, const struct work *work)
{
    const struct probe_request request = probe_request_for(arena, work->inspection);
    struct text text = {.arena = arena};

    /* The plugin's alarm, which ends this process if its task is gone, allowed for no probes. */
    alarm(PLAN_PROBES_MS / 1000 + 3);
    if (!take_tasks_memlock(work))
        return NULL;

    const struct probe_results results = probe_run(arena, &request);
    report_probes(&text, &results);
    return text_string(&text);
}
