#include "refuse.h"

#include "base/env.h"
#include "claim.h"
#include "fallback.h"
#include "output.h"
#include "pause.h"

enum {
    /* Slurm drops a step's unread output when a task is killed, so the message gets a head start.
     */
    FLUSH_MS = 50,
    /* slurmstepd copies what it prints to slurmd's log, and a task can forge the text. */
    MAX_TEXT_BYTES = 16384,
};

static void announce(const struct launch *launch)
{
    const struct plan *plan = &launch->page->plan;

    output_record(launch->settings, launch->page, plan_part(plan, PLAN_ANNOUNCERS_RECORD));
    launch->page->owed &= (uint8_t)~OWES_RECORD;
    output_print(plan_part(plan, PLAN_REFUSAL));
    launch->page->owed = 0;
    pause_ms(FLUSH_MS);
}

/* Returns srun's last word, or REPLY_NONE if srun cannot be asked. */
static enum claim_reply ask_srun(const struct launch *launch, const struct step_identity *step,
                                 struct strings env, int *connection)
{
    /* slurmd sets this to the numeric address that the launch came from. */
    const char *host = env_value(env, "SLURM_SRUN_COMM_HOST");
    const char *coordinator = env_value(launch->srun_env, SRUN_VARIABLE_COORDINATOR);

    launch->page->owed = OWES_RECORD;
    enum claim_reply reply = claim_send(host, coordinator, step, connection);
    if (reply == REPLY_WAIT) {
        launch->page->owed = OWES_RECORD | OWES_MESSAGE;
        reply = claim_await_reply(*connection);
    }
    if (reply != REPLY_ANNOUNCE)
        launch->page->owed = 0;
    return reply;
}

void refuse_step(const struct launch *launch, const struct step_identity *step, struct strings env,
                 int64_t started_us)
{
    int connection = -1;
    const enum claim_reply reply = ask_srun(launch, step, env, &connection);

    if (reply == REPLY_NONE) {
        if (fallback_should_announce(step)) {
            announce(launch);
            fallback_end_step(step, started_us);
        }
        return;
    }
    if (reply == REPLY_ANNOUNCE)
        announce(launch);
    /* The node stays in the step while another may be healthy. Under pmix, a slurmstepd that finds
     * its peer gone keeps trying to reach it for half a minute, even after the step has ended. */
    claim_await_release(connection);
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
    const struct launch *launch = context;
    const struct plan *plan = &launch->page->plan;
    const uint8_t owed = launch->page->owed;

    if (owed & OWES_MESSAGE) {
        output_print_as_root(arena, copy_part(arena, plan, PLAN_REFUSAL));
        pause_ms(FLUSH_MS);
    }
    if (owed & OWES_RECORD)
        output_record_as_root(launch->settings, copy_part(arena, plan, PLAN_ANNOUNCERS_RECORD));
}

void refuse_for_killed_task(const struct launch *launch)
{
    struct launch copy = *launch;

    if (launch->page->owed)
        arena_run(announce_as_root, &copy);
}
