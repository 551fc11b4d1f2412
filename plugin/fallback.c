#include "fallback.h"

#include <signal.h>
#include <slurm/slurm.h>

#include "isolate.h"
#include "pause.h"
#include "slurm/backoff.h"

/* Weak, so that the plugin loads in a Slurm that does not export them. */
#pragma weak slurm_kill_job_step
#pragma weak slurm_job_step_get_pids
#pragma weak slurm_list_pop

/* It also reaches healthy ranks, which ignore it by default. */
#define RELEASE_SIGNAL SIGURG

enum {
    /* Under pmix, an earlier signal can leave a slurmstepd behind on a healthy node. */
    SETTLE_MS = 1000,
    /* How long the released tasks get to exit before we look for others, and look again. */
    FIRST_LOOK_MS = 100,
    LAST_LOOK_MS = 600,
    REQUESTS_TIMEOUT_MS = 15000,
};

static sigset_t release_set(void)
{
    sigset_t set;

    sigemptyset(&set);
    sigaddset(&set, RELEASE_SIGNAL);
    return set;
}

static bool await_release(int64_t milliseconds)
{
    const int64_t deadline = clock_after_ms(milliseconds);
    const sigset_t set = release_set();
    int received = 0;

    do {
        const struct timespec left = clock_left(deadline);
        received = sigtimedwait(&set, NULL, &left);
    } while (received < 0 && errno == EINTR);
    return received == RELEASE_SIGNAL;
}

static slurm_step_id_t id_of(const struct step_identity *step)
{
    return (slurm_step_id_t){.job_id = step->job, .step_id = step->id, .step_het_comp = NO_VAL};
}

static void send_signal(const struct step_identity *step, uint16_t signal)
{
#if SLURM_RELEASE >= 2511
    slurm_step_id_t id = id_of(step);
    slurm_kill_job_step(&id, signal, 0);
#elif SLURM_RELEASE >= 2311
    slurm_kill_job_step(step->job, step->id, signal, 0);
#else
    slurm_kill_job_step(step->job, step->id, signal);
#endif
}

/* This node is among them, so 0 means that Slurm did not say. Nodes with no tasks answer with an
 * error, so the return code tells nothing. Nothing is freed, since the process is about to end. */
static uint32_t count_nodes_with_tasks(const struct step_identity *step)
{
    slurm_step_id_t id = id_of(step);
    job_step_pids_response_msg_t *response = NULL;
    uint32_t count = 0;

    if (!slurm_job_step_get_pids || !slurm_list_pop)
        return 0;
    slurm_job_step_get_pids(&id, NULL, &response);
    while (response && response->pid_list) {
        const job_step_pids_t *node = slurm_list_pop(response->pid_list);
        if (!node)
            break;
        count += node->pid_cnt > 0;
    }
    return count;
}

/* True if every other node was refusing too, and has exited. A node that has not started yet looks
 * like one that has finished, so all must be seen running first. In a heterogeneous step Slurm
 * reports on one component at most, and so they never are. */
static bool release_all_nodes(const struct step_identity *step)
{
    if (count_nodes_with_tasks(step) != step->nodes)
        return false;
    send_signal(step, RELEASE_SIGNAL);
    pause_ms(FIRST_LOOK_MS);
    if (count_nodes_with_tasks(step) == 1)
        return true;
    pause_ms(LAST_LOOK_MS);
    return count_nodes_with_tasks(step) == 1;
}

/* SIGKILL reaches every component, and late nodes too, since srun repeats it once it has launched
 * them all. But it turns srun's 78 into 137, so it is the last resort. */
static bool end_step(struct arena *arena, void *context)
{
    const struct step_identity *step = context;

    (void)arena;
    if (slurm_kill_job_step && !release_all_nodes(step))
        send_signal(step, SIGKILL);
    return true;
}

void fallback_listen(void)
{
    const sigset_t set = release_set();

    sigprocmask(SIG_BLOCK, &set, NULL);
}

bool fallback_should_announce(const struct step_identity *step)
{
    return step->node_index == 0 || !await_release(backoff_ms(step->node_index, step->nodes));
}

void fallback_end_step(const struct step_identity *step, int64_t started_us)
{
    struct step_identity copy = *step;

    /* This counts from the launch, so that a slow inspection does not use up the others' backoff.
     */
    if (!await_release(SETTLE_MS - (clock_us() - started_us) / 1000))
        isolate(end_step, &copy, REQUESTS_TIMEOUT_MS);
}
