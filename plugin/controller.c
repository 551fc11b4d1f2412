#include "controller.h"

#include <signal.h>
#include <slurm/slurm.h>

#include "base/env.h"
#include "base/number.h"

enum {
    /* Slurm's MAX_HET_JOB_COMPONENTS. */
    MAX_COMPONENTS = 128
};

static bool signal_step(uint32_t job, uint32_t step, uint16_t signal)
{
#if SLURM_RELEASE >= 2511
    slurm_step_id_t id = {.job_id = job, .step_id = step, .step_het_comp = NO_VAL};
    return slurm_kill_job_step(&id, signal, 0) == SLURM_SUCCESS;
#elif SLURM_RELEASE >= 2311
    return slurm_kill_job_step(job, step, signal, 0) == SLURM_SUCCESS;
#else
    return slurm_kill_job_step(job, step, signal) == SLURM_SUCCESS;
#endif
}

/* The components of a heterogeneous step are in jobs of their own, or else numbered within one. */
static uint32_t component_count(struct strings env)
{
    return (uint32_t)number_min(number_or(env_get(env, "SLURM_HET_SIZE"), 0), MAX_COMPONENTS);
}

/* An srun that makes its own allocation sets only the second name. */
static uint32_t job_of_component(struct arena *arena, const struct step_identity *step,
                                 struct strings env, uint32_t component)
{
    const char *job = env_get(env, text_format(arena, "SLURM_JOB_ID_HET_GROUP_%u", component));

    if (!job)
        job = env_get(env, text_format(arena, "SLURM_JOB_ID_PACK_GROUP_%u", component));
    return number32_or(job, step->job);
}

/* slurmctld passes only SIGKILL on from the first job of a heterogeneous one to the others. */
bool controller_signal_step(struct arena *arena, const struct step_identity *step,
                            struct strings env, uint16_t signal)
{
    bool is_taken = signal_step(step->job, step->id, signal);

    for (uint32_t i = 0; i < component_count(env) && signal != SIGKILL; i++)
        if (job_of_component(arena, step, env, i) != step->job)
            is_taken |= signal_step(job_of_component(arena, step, env, i), step->id, signal);
    return is_taken;
}

bool controller_notify_job(uint32_t job, char *text)
{
#if SLURM_RELEASE >= 2511
    const slurm_step_id_t id = {.job_id = job, .step_id = NO_VAL, .step_het_comp = NO_VAL};
    return slurm_notify_job(id, text) == SLURM_SUCCESS;
#else
    return slurm_notify_job(job, text) == SLURM_SUCCESS;
#endif
}

/* Nodes with no tasks answer with an error, so the return code tells nothing. */
static uint32_t count_in_component(uint32_t job, uint32_t step, uint32_t component)
{
    slurm_step_id_t id = {.job_id = job, .step_id = step, .step_het_comp = component};
    job_step_pids_response_msg_t *response = NULL;
    uint32_t count = 0;

    slurm_job_step_get_pids(&id, NULL, &response);
    while (response && response->pid_list) {
        const job_step_pids_t *node = slurm_list_pop(response->pid_list);
        if (!node)
            break;
        count += node->pid_cnt > 0;
    }
    return count;
}

uint32_t controller_count_running_nodes(struct arena *arena, const struct step_identity *step,
                                        struct strings env)
{
    const uint32_t components = component_count(env);
    uint32_t count = 0;

    if (components < 2)
        return count_in_component(step->job, step->id, NO_VAL);
    for (uint32_t i = 0; i < components; i++) {
        const uint32_t job = job_of_component(arena, step, env, i);
        const uint32_t numbered = count_in_component(job, step->id, i);
        count += numbered > 0 ? numbered : count_in_component(job, step->id, NO_VAL);
    }
    return count;
}
