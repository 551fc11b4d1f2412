#include "refuse.h"

#include <errno.h>
#include <slurm/slurm.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/env.h"
#include "base/number.h"
#include "isolate.h"
#include "output/turn.h"

/* Weak, so that the plugin loads in a Slurm that does not export them. */
#pragma weak slurm_kill_job_step
#pragma weak slurm_job_step_get_pids
#pragma weak slurm_list_pop

enum {
    /* Under pmix, an earlier signal can leave a slurmstepd behind on a healthy node. */
    SETTLE_MS = 1000,
    /* For the message to reach srun. */
    FLUSH_MS = 50,
    /* How long the signal gets before we look for survivors, and before we look again. */
    FIRST_LOOK_MS = 100,
    LAST_LOOK_MS = 600,
    REQUESTS_TIMEOUT_MS = 15000,
    MAX_COMPONENTS = 128,
};

struct ending {
    const struct refused_step *step;
    pid_t task;
    /* One, unless the job is heterogeneous; its leader is first. */
    uint32_t jobs[MAX_COMPONENTS];
    size_t job_count;
};

static bool await_signal(int64_t milliseconds)
{
    const int64_t deadline = clock_after_ms(milliseconds);
    sigset_t set;
    int received = 0;

    sigemptyset(&set);
    sigaddset(&set, REFUSAL_SIGNAL);
    do {
        const struct timespec left = clock_left(deadline);
        received = sigtimedwait(&set, NULL, &left);
    } while (received < 0 && errno == EINTR);
    return received == REFUSAL_SIGNAL;
}

static void pause_ms(int64_t milliseconds)
{
    struct timespec left = clock_left(clock_after_ms(milliseconds));

    while (nanosleep(&left, &left) != 0 && errno == EINTR)
        continue;
}

static slurm_step_id_t step_id(uint32_t job, uint32_t step, uint32_t component)
{
    return (slurm_step_id_t){.job_id = job, .step_id = step, .step_het_comp = component};
}

static void send_signal(uint32_t job, uint32_t step, uint16_t signal)
{
#if SLURM_RELEASE >= 2511
    slurm_step_id_t id = step_id(job, step, NO_VAL);
    slurm_kill_job_step(&id, signal, 0);
#elif SLURM_RELEASE >= 2311
    slurm_kill_job_step(job, step, signal, 0);
#else
    slurm_kill_job_step(job, step, signal);
#endif
}

enum survivors {
    NO_SUCH_STEP,
    NO_SURVIVORS,
    SURVIVORS,
};

static bool holds(const job_step_pids_t *node, pid_t pid)
{
    for (uint32_t i = 0; i < node->pid_cnt; i++)
        if (node->pid[i] == (uint32_t)pid)
            return true;
    return false;
}

/* Nodes whose part is over answer with an error, so the list says more than the return code.
 * Nothing is freed: the process is about to end. */
static enum survivors find_survivors(const struct ending *ending, slurm_step_id_t id)
{
    job_step_pids_response_msg_t *response = NULL;

    slurm_job_step_get_pids(&id, NULL, &response);
    if (!response)
        return NO_SUCH_STEP;
    while (response->pid_list) {
        const job_step_pids_t *node = slurm_list_pop(response->pid_list);
        if (!node)
            break;
        if (node->pid_cnt > 0 &&
            !(text_is(node->node_name, ending->step->node_name) && holds(node, ending->task)))
            return SURVIVORS;
    }
    return NO_SURVIVORS;
}

static bool has_survivors(const struct ending *ending)
{
    const uint32_t id = ending->step->id;
    bool answered = false;

    if (!slurm_job_step_get_pids || !slurm_list_pop)
        return true;
    /* The components of a heterogeneous step are either jobs, or parts of one job's step. */
    const bool in_parts = ending->job_count == 1 && ending->step->components > 1;
    const size_t count = in_parts ? ending->step->components : ending->job_count;
    for (size_t i = 0; i < count && i < MAX_COMPONENTS; i++) {
        const enum survivors found =
            find_survivors(ending, in_parts ? step_id(ending->jobs[0], id, (uint32_t)i)
                                            : step_id(ending->jobs[i], id, NO_VAL));
        if (found == SURVIVORS)
            return true;
        answered |= found == NO_SURVIVORS;
    }
    return !answered;
}

static void list_jobs(struct arena *arena, struct ending *ending)
{
    const struct refused_step *step = ending->step;

    ending->jobs[ending->job_count++] = step->job;
    for (size_t i = 0; i < MAX_COMPONENTS && ending->job_count < MAX_COMPONENTS; i++) {
        const char *value = env_get(step->env, text_format(arena, "SLURM_JOB_ID_HET_GROUP_%zu", i));
        if (!value)
            value = env_get(step->env, text_format(arena, "SLURM_JOB_ID_PACK_GROUP_%zu", i));
        const uint32_t job = number32_or(value, 0);
        /* Variables left over from another job must not have us signal that one. */
        if (job == 0 || (i == 0 && job != step->job))
            return;
        if (i > 0)
            ending->jobs[ending->job_count++] = job;
    }
}

/* A program may catch the signal, so SIGKILL must follow. But it would reach this task too, and
 * turn srun's 78 into 137; so it is sent only if some rank has survived. */
static bool end_step(struct arena *arena, void *context)
{
    struct ending *ending = context;
    const struct refused_step *step = ending->step;

    if (!slurm_kill_job_step)
        return false;
    list_jobs(arena, ending);
    for (size_t i = 0; i < ending->job_count; i++)
        send_signal(ending->jobs[i], step->id, REFUSAL_SIGNAL);
    pause_ms(FIRST_LOOK_MS);
    if (!has_survivors(ending))
        return true;
    pause_ms(LAST_LOOK_MS);
    /* This one, sent to the leader, reaches every component. */
    if (has_survivors(ending))
        send_signal(step->job, step->id, SIGKILL);
    return true;
}

bool refuse_await_turn(const struct refused_step *step)
{
    return step->node_index == 0 || !await_signal(turn_delay_ms(step->node_index, step->nodes));
}

void refuse_end_step(const struct refused_step *step, int64_t started_us)
{
    struct ending ending = {step, getpid()};
    /* From the launch, not from now: a slow inspection must not run into the next node's turn. */
    const int64_t unsettled_ms = SETTLE_MS - (clock_us() - started_us) / 1000;

    if (!await_signal(unsettled_ms > FLUSH_MS ? unsettled_ms : FLUSH_MS))
        isolate(end_step, &ending, REQUESTS_TIMEOUT_MS);
}

void refuse_await_end(void)
{
    await_signal(TURN_LATEST_MS + SETTLE_MS);
}
