#include "refuse.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/env.h"
#include "controller.h"
#include "isolate.h"
#include "output.h"
#include "pause.h"
#include "slurm/backoff.h"

/* It tells refusing nodes to exit in silence. It also reaches healthy ranks, which ignore it by
 * default. */
#define RELEASE_SIGNAL SIGURG

enum {
    /* Slurm drops unread output when a task is killed, so the message gets a head start. */
    FLUSH_MS = 50,
    /* Under pmix, an earlier signal can leave a slurmstepd behind on a healthy node. */
    SETTLE_MS = 1000,
    /* Each pause between two counts of the running nodes is twice as long as the one before. */
    FIRST_PAUSE_MS = 100,
    /* For a few requests, each of which may wait for Slurm's MessageTimeout. */
    REQUESTS_MS = 45000,
    NOTICE_MS = 5000,
    /* A backup controller takes over after SlurmctldTimeout, which is 120 s by default. */
    OUTAGE_MS = 150000,
    /* slurmstepd copies what it prints to slurmd's log, and a task can forge the text. */
    MAX_TEXT_BYTES = 16384,
};

struct refusal {
    const struct launch *launch;
    struct step_identity step;
    struct strings env;
    const char *message;
    /* Until then, all other nodes may yet turn out to refuse too. 0 if that is ruled out. */
    int64_t launched_by_us;
};

static sigset_t release_set(void)
{
    sigset_t set;

    sigemptyset(&set);
    sigaddset(&set, RELEASE_SIGNAL);
    return set;
}

void refuse_listen(void)
{
    const sigset_t set = release_set();

    sigprocmask(SIG_BLOCK, &set, NULL);
}

static bool is_released_by(int64_t deadline)
{
    const sigset_t set = release_set();
    int received = 0;

    do {
        const struct timespec left = clock_left(deadline);
        received = sigtimedwait(&set, NULL, &left);
    } while (received < 0 && errno == EINTR);
    return received == RELEASE_SIGNAL;
}

/* Whether that many nodes are seen running tasks. It looks at least once. */
static bool await_running_nodes(struct arena *arena, const struct refusal *refusal, uint32_t count,
                                int64_t deadline)
{
    for (int64_t pause = FIRST_PAUSE_MS;; pause *= 2) {
        if (controller_count_running_nodes(arena, &refusal->step, refusal->env) == count)
            return true;

        const int64_t left = (deadline - clock_us()) / 1000;
        if (left <= 0)
            return false;
        pause_ms(left < pause ? left : pause);
    }
}

/* SIGKILL reaches late nodes too, since srun repeats it once it has launched them all. But it turns
 * srun's 78 into 137, so it is left out if every other node was refusing too, and has exited. A
 * node that has not started looks like one that has exited, so all must be seen running first. */
static bool end_step(struct arena *arena, void *context)
{
    const struct refusal *refusal = context;
    const uint32_t nodes = refusal->step.nodes;
    const uint32_t patience_ms = backoff_launch_ms(nodes);
    const bool all_run = refusal->launched_by_us &&
                         await_running_nodes(arena, refusal, nodes, refusal->launched_by_us);

    if (!controller_signal_step(arena, &refusal->step, refusal->env, RELEASE_SIGNAL))
        return false;
    /* A refusing node that is killed before it has been released would speak too. */
    pause_ms(all_run ? FIRST_PAUSE_MS : patience_ms / 4);
    return (all_run && await_running_nodes(arena, refusal, 1, clock_after_ms(patience_ms))) ||
           controller_signal_step(arena, &refusal->step, refusal->env, SIGKILL);
}

/* srun has put the user's terminal in raw mode. */
static bool notify(struct arena *arena, void *context)
{
    const struct refusal *refusal = context;
    const char *text = strings_join(arena, strings_split(arena, refusal->message, "\n"), "\r\n");

    return controller_notify_job(refusal->step.job, text_copy(arena, text));
}

/* Under --pty, Slurm throws away what all tasks but the first print, and what slurmstepd does. */
static bool has_pty(struct strings env)
{
    return env_value(env, "SLURM_PTY_PORT");
}

static void announce(struct refusal *refusal)
{
    struct shared_page *page = refusal->launch->page;

    output_record(refusal->launch->settings, page, plan_part(&page->plan, PLAN_ANNOUNCERS_RECORD));
    page->owed &= (uint8_t)~OWES_RECORD;
    if (has_pty(refusal->env) && !isatty(STDERR_FILENO))
        isolate(notify, refusal, NOTICE_MS);
    output_print(refusal->message);
    page->owed = 0;
    pause_ms(FLUSH_MS);
}

void refuse_step(const struct launch *launch, const struct step_identity *step, struct strings env,
                 int64_t started_us)
{
    const uint32_t backoff = backoff_ms(step->node_index, step->nodes);
    struct refusal refusal = {launch, *step, env, plan_part(&launch->page->plan, PLAN_REFUSAL)};

    launch->page->owed = OWES_RECORD | OWES_MESSAGE;
    if (is_released_by(clock_after_ms(backoff))) {
        launch->page->owed = 0;
        return;
    }
    announce(&refusal);
    /* From the launch, so that a slow inspection does not use up the others' backoff. */
    if (is_released_by(started_us + SETTLE_MS * INT64_C(1000)))
        return;
    if (step->node_index == 0)
        refusal.launched_by_us = started_us + backoff_launch_ms(step->nodes) * INT64_C(1000);

    const int64_t give_up = clock_after_ms(OUTAGE_MS);
    while (!isolate(end_step, &refusal, REQUESTS_MS) && clock_us() < give_up) {
        refusal.launched_by_us = 0;
        pause_ms(SETTLE_MS + backoff);
    }
}

/* The plan is in the shared page, where a task may have changed anything. */
static const char *copy_part(struct arena *arena, const struct plan *plan, enum plan_part part)
{
    const uint32_t start = *(const volatile uint32_t *)&plan->start[part];

    return start < PLAN_POOL_BYTES - MAX_TEXT_BYTES
               ? text_slice(arena, plan->pool + start, MAX_TEXT_BYTES)
               : "";
}

static void announce_as_root(struct arena *arena, void *context)
{
    struct refusal *refusal = context;
    const struct launch *launch = refusal->launch;
    const struct plan *plan = &launch->page->plan;
    const uint8_t owed = launch->page->owed;

    refusal->message = copy_part(arena, plan, PLAN_REFUSAL);
    if ((owed & OWES_MESSAGE) && has_pty(refusal->env))
        isolate(notify, refusal, NOTICE_MS);
    else if (owed & OWES_MESSAGE)
        output_print_as_root(arena, refusal->message);
    if (owed & OWES_RECORD)
        output_record_as_root(launch->settings, copy_part(arena, plan, PLAN_ANNOUNCERS_RECORD));
}

void refuse_for_killed_task(const struct launch *launch, spank_t spank)
{
    struct refusal refusal = {launch};
    char **env = NULL;

    if (!launch->page->owed)
        return;
    /* Not from the environment, where the user could name another's job. */
    spank_get_item(spank, S_JOB_ID, &refusal.step.job);
    spank_get_item(spank, S_JOB_ENV, &env);
    refusal.env = env_view(env);
    arena_run(announce_as_root, &refusal);
}
