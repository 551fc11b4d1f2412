#include "rules/farm.h"
#include "rules/survivors.h"
#include "slurm/dead_task.h"
#include "slurm/srun_trouble.h"
#include "slurm/step.h"

/* NULL if the other tasks may well do without this one. */
static const char *how_it_ended(const struct facts *facts, struct findings *out)
{
    const struct dead_task *dead = facts->dead_task;

    if (dead->missing_command && facts->step->pmi != PMI_NONE)
        return say(out, "could not start, since that node has no %s", dead->missing_command);
    if (dead->left_mpi_open && facts->step->pmi == PMI_PMI2)
        return say(out, "exited with %d before MPI_Finalize", dead->exit_status);
    return dead->exit_status == STATUS_NOT_FOUND && farm_is_ruled_out(facts, out)
               ? "exited with 127, the status for a missing command or library"
               : NULL;
}

static void check_task_exit(const struct facts *facts, struct findings *out)
{
    if (facts->dead_task->exit_status == 0)
        return;
    out->wants |= WANT_CLUSTER;

    const char *how = facts->cluster && survivors_may_wait(facts) ? how_it_ended(facts, out) : NULL;
    if (how)
        survivors_finding_add(facts, out,
                              say(out, "task %" PRIu32 " on %s %s", facts->dead_task->rank,
                                  facts_node_name(facts), how));
}

const struct check task_exit_check = {
    .id = "task-exit",
    .after_death = check_task_exit,
    .scope = SCOPE_NODE,
    .summary = "A task exited with an error, and left the others waiting.",
    .when =
        "A task has exited with an error, and other tasks are still running 2 seconds later. "
        "They wait for it until the time limit. There are three cases: under --mpi=pmi2, an MPI "
        "rank exited before MPI_Finalize; under any PMI type but none, the task's program is "
        "missing on its node; or, under a type that you chose, its script exited with 127.\n"
        "This is not reported if --kill-on-bad-exit or --wait is set, whether by you or in "
        "slurm.conf.",
    .action = "It explains what happened. Each affected node among the step's first eight does so, "
              "and any other only logs it. It never ends the step.",
    .cure = "End the step with scancel, and give srun --kill-on-bad-exit next time.",
    .evidence = "This was tested with real Intel MPI and MPICH.",
};
