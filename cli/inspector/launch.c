/* Before a step's tasks start. */
#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/number.h"
#include "election.h"
#include "inspect/probe.h"
#include "inspector.h"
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

    const enum tri won = election_ask(arena, work, TOPIC_SEEN_ON_TWO_NODES);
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

bool launch_plan(struct arena *arena, struct work *work)
{
    const struct inspector_request *given = &work->request;
    const struct request request = {&given->settings, &work->job_options, &work->step,
                                    given->slurm_conf, given->slurm_plugin_directory};
    struct inspection *inspection = inspect(arena, &request);

    ask_for_second_node(arena, work, &inspection->findings);
    work->inspection = inspection;
    return plan_make(arena, work->inspection, (uint64_t)(clock_us() - given->started_us),
                     work->plan);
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
