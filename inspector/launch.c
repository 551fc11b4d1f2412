/* Before a step's tasks start. */
#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/number.h"
#include "inspect/probe.h"
#include "inspector.h"
#include "output/message.h"
#include "output/planner.h"
#include "output/report.h"
#include "slurm/step.h"

_Static_assert(2 * PROBE_TIMEOUT_MS <= PLAN_PROBES_MS, "the plugin waits for both probes");

struct planning {
    struct work *work;
    /* It outlives the inspection. */
    struct arena *lasting;
    bool fits;
};

static void inspect_and_plan(struct arena *arena, void *context)
{
    struct planning *planning = context;
    struct work *work = planning->work;
    const struct request request = work_request(work);

    work->inspection = inspect(arena, &request);

    const pid_t task = watcher_open_task(arena, &work->watcher);
    struct watch *watch = watch_launch(planning->lasting, &request, work->inspection, task);
    if (task == 0)
        work->inspection->unwatched = request.settings->watches
                                          ? "it needs Linux 5.3 or later, and the task's own /proc"
                                          : "the site has set watch=no";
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
    const struct request request = work_request(work);
    struct watch *watch = watch_batch(arena, &request, watcher_open_task(arena, &work->watcher));
    plan_start(work->plan);
    work->plan->mode = watch->policy.mode;
    watcher_prepare(arena, &work->watcher, watch);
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
