#include "watch/sampler.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/number.h"
#include "inspect/script_signs.h"
#include "watch/crowding.h"
#include "watch/twins.h"

enum {
    /* The time between samples is this share of the step's age, within these bounds. */
    AGE_DIVISOR = 8,
    SHORTEST_INTERVAL_US = 100000,
    LONGEST_INTERVAL_US = 2000000,
    /* hwloc moves a starting rank from CPU to CPU. */
    CROWDED_US = 1000000,
    /* How long after the first the other tasks' launchers may come, and a program's threads. */
    TWINS_US = 2000000,
    THREADS_US = 30000000,
    LONE_US = 5000000,
    MAX_LONE_TREE = 8,
};

struct sampler sampler_start(struct arena *arena, const struct request *request, pid_t task)
{
    const struct step *step = request->step;
    struct sampler sampler = {clock_us(), clock_us() + SHORTEST_INTERVAL_US};

    if (step->is_batch && task != 0) {
        sampler.open_until_us = INT64_MAX;
        sampler.lone_name = script_unlaunched_program(arena, step->argv);
        sampler.stall.has_one_launch = script_owns_failure(arena, step->argv, false);
    }
    return sampler;
}

static const struct tree_entry *first_launch(const struct tree *tree)
{
    for (size_t i = 0; i < tree->count; i++)
        if (tree->entries[i].starts_tasks)
            return &tree->entries[i];
    return NULL;
}

/* Once the program has run for long enough, the next walk of the tree judges it. */
static void notice_lone_program(struct arena *arena, struct sampler *sampler, struct tree *tree)
{
    struct tree_entry *found = NULL;
    size_t count = 0;

    for (size_t i = 0; i < tree->count && tree->count <= MAX_LONE_TREE; i++) {
        const struct strings argv =
            process_list(arena, tree->entries[i].process.pid, "cmdline", MAX_PROCESS_LIST_BYTES);
        if (argv.count > 0 && text_is(path_base(argv.items[0]), sampler->lone_name) && count++ == 0)
            found = &tree->entries[i];
    }
    if (count != 1 || found->process.pid != sampler->lone) {
        sampler->lone = count == 1 ? found->process.pid : 0;
        sampler->lone_us = clock_us();
    } else if (clock_us() - sampler->lone_us >= LONE_US) {
        found->runs_alone = true;
        found->read_at_bytes = 0;
        sampler->lone_name = NULL;
    }
}

static struct lasting lasting_crowding(struct arena *arena, struct sampler *sampler,
                                       const struct step *step, const struct tree *tree)
{
    struct lasting found = crowding_of_ranks(arena, tree);

    if (found.kind == LASTING_NONE && !step->is_batch)
        found = crowding_of_threads(arena, tree);
    if (found.kind != sampler->crowding) {
        sampler->crowding = found.kind;
        sampler->crowded_us = clock_us();
    }
    return clock_us() - sampler->crowded_us >= CROWDED_US ? found : (struct lasting){LASTING_NONE};
}

static void keep_open(struct sampler *sampler, int64_t until_us)
{
    if (until_us > sampler->open_until_us)
        sampler->open_until_us = until_us;
}

static void note_launch(struct sampler *sampler, const struct step *step,
                        const struct tree_entry *launch)
{
    sampler->saw_launch = true;
    sampler->lone_name = NULL;
    if (launch->is_launcher && step->tasks > 1) {
        sampler->twins_until_us = clock_us() + TWINS_US;
        keep_open(sampler, sampler->twins_until_us);
    }
}

const struct inspection *sampler_look(struct arena *arena, struct sampler *sampler,
                                      const struct request *request, struct tree *tree,
                                      bool has_news)
{
    const struct step *step = request->step;
    const struct tree_entry *launch = first_launch(tree);
    const int64_t now = clock_us();

    if (launch && !sampler->saw_launch)
        note_launch(sampler, step, launch);
    if (has_news && !step->is_batch && crowding_may_come(arena, tree))
        keep_open(sampler, now + THREADS_US);
    if (now < sampler->next_us && !has_news)
        return NULL;
    sampler->next_us =
        now + (int64_t)number_min(number_max((uint64_t)(now - sampler->started_us) / AGE_DIVISOR,
                                             SHORTEST_INTERVAL_US),
                                  LONGEST_INTERVAL_US);
    if (sampler->lone_name)
        notice_lone_program(arena, sampler, tree);

    const struct inspection *stalled =
        launch && step->is_batch && request->settings->reads_output
            ? stall_look(arena, &sampler->stall, request, launch->process.pid)
            : NULL;
    if (stalled)
        return stalled;

    struct lasting lasting = {LASTING_NONE};
    if (launch && launch->is_launcher && now < sampler->twins_until_us)
        lasting = twins_find(arena, step, tree, launch->process.pid);
    if (lasting.kind == LASTING_NONE)
        lasting = lasting_crowding(arena, sampler, step, tree);
    if (lasting.kind == LASTING_NONE || sampler->has_reported[lasting.kind])
        return NULL;
    sampler->has_reported[lasting.kind] = true;

    struct request asked = *request;
    asked.moment = MOMENT_LASTING;
    asked.lasting = &lasting;
    return inspect(arena, &asked);
}
