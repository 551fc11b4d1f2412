#include "watch/judge.h"

#include "base/env.h"
#include "base/number.h"
#include "command/wrapper.h"
#include "program/launcher.h"

/* By these an MPI finds its PMI server, or learns that it runs under Slurm. */
static const char *const launch_variables[] = {
    "PMI_FD",         "PMI_PORT",      "PMI_RANK",    "PMI_SIZE",       "PMIX_RANK",
    "PMIX_NAMESPACE", "SLURM_STEP_ID", "SLURM_JOBID", "SLURM_NODELIST",
};

static void forget_pmi(struct step *step)
{
    step->pmi = PMI_OTHER;
    step->process_map = NULL;
}

/* If some of those variables differ from the task's, then the user or a launcher that we do not
 * know has taken charge of PMI, and the step's type says nothing. */
static void compare_launch_variables(struct step *step, struct command *command)
{
    bool has_any = false;
    bool differs = false;

    for (size_t i = 0; i < COUNT_OF(launch_variables); i++) {
        const char *given = env_get(step->env, launch_variables[i]);
        const char *own = env_get(command->env, launch_variables[i]);
        has_any |= own != NULL;
        differs |= given ? !text_is(own, given) : own != NULL;
    }
    command->env_cleared = differs && !has_any;
    if (differs && has_any)
        forget_pmi(step);
}

/* The launcher's job takes the place of the step. */
static void take_launchers_job(struct step *step, const struct launcher *launcher)
{
    const bool spans_nodes = launcher->local_ranks > 0 && launcher->local_ranks < launcher->ranks;
    const uint32_t job_nodes = number32_or(env_get(step->env, "SLURM_JOB_NUM_NODES"), 0);

    forget_pmi(step);
    step->tasks = (uint32_t)number_max(launcher->ranks, 1);
    step->local_tasks = (uint32_t)number_max(launcher->local_ranks, 1);
    step->nodes = spans_nodes ? (uint32_t)number_max(number_min(job_nodes, step->tasks), 2) : 1;
    step->layout = (struct layout){0};
    step->ranks = (struct strings){0};
    step->line = (struct srunline){0};
    step->cpus = 0;
}

/* What is typed in a shell runs once, however many tasks the step has. */
static void take_shells_command(struct step *step)
{
    step->is_shell = true;
    step->tasks = step->local_tasks = step->nodes = 1;
    step->layout = (struct layout){0};
    step->process_map = NULL;
}

struct inspection *judge_process(struct arena *arena, const struct request *step_request,
                                 const struct snapshot *snapshot, struct program *program,
                                 const struct launcher *launcher)
{
    struct step *step = arena_alloc(arena, sizeof *step);
    struct request request = *step_request;

    *step = *step_request->step;
    /* Whatever a prolog or a script has changed is in the process by now. */
    step->task_prolog = false;
    step->memlock.changed_by_job = step->memlock.soft != snapshot->memlock_soft;
    step->memlock.soft = snapshot->memlock_soft;
    step->memlock.hard = snapshot->memlock_hard;
    step->memlock.raisable = false;
    if (!launcher &&
        wrapper_is_interactive_shell(step->argv, srunline_value(&step->line, "--pty") != NULL))
        take_shells_command(step);
    if (!launcher)
        compare_launch_variables(step, program->command);
    else if (!launcher->is_self)
        take_launchers_job(step, launcher);
    request.step = step;
    request.moment = MOMENT_WHILE_RUNNING;
    request.program = program;
    request.launcher = launcher;
    return inspect(arena, &request);
}
