#include "base/number.h"
#include "checks/check.h"
#include "node/node.h"
#include "runtime/program.h"
#include "slurm/step.h"

static const char *origin_of(const struct memlock *memlock)
{
    if (memlock->changed_by_job)
        return "a ulimit in the job";
    return memlock->propagated ? "the submit host" : "slurmd";
}

static const char *cure_for(const struct facts *facts, const struct findings *out)
{
    const struct memlock *memlock = &facts->step->memlock;

    if (memlock->changed_by_job)
        return "run `ulimit -Sl hard` just before the program starts";
    if (!memlock->propagated)
        return "ask the admins to set LimitMEMLOCK=infinity for slurmd";
    return say(out,
               "run `ulimit -Sl hard` before %s; or ask the admins for "
               "PropagateResourceLimitsExcept=MEMLOCK in slurm.conf",
               facts->launcher ? "mpirun" : "srun");
}

static void check_memlock_soft(const struct facts *facts, struct findings *out)
{
    const struct memlock *memlock = &facts->step->memlock;
    const struct adapter *adapter = node_active(facts->node);
    const bool parallel = program_is_parallel(facts->program);

    if (!adapter || !memlock->known || memlock->soft >= memlock->hard)
        return;

    const char *soft = size_text(out->arena, memlock->soft);
    const char *hard = size_text(out->arena, memlock->hard);
    struct finding *finding = finding_add(
        out, ACTION_FIX, "the soft memlock limit is %s, below the hard limit (%s)", soft, hard);
    finding->found = say(out, "%s has an active port on %s; the limit comes from %s",
                         facts_node_name(facts), adapter->name, origin_of(memlock));
    finding->result =
        say(out, "registering more than %s in a task would fail (\"ibv_reg_mr failed\")", soft);
    finding->cure = cure_for(facts, out);
    finding->about_node = !memlock->propagated || memlock->changed_by_job;
    finding->quiet = !parallel;
    finding->raises_soft_memlock = true;
    if (memlock->explicit && !memlock->changed_by_job) {
        finding->cure = "drop MEMLOCK from --propagate, or run `ulimit -Sl hard` before srun";
        finding_doubt(finding, "you asked for this limit with --propagate");
    }
}

const struct check memlock_soft_check = {
    .id = "memlock-soft",
    .run = check_memlock_soft,
    .any_program = true,
    .summary = "The soft memlock limit is below the hard one on an RDMA node.",
    .when = "The node has an active RDMA port, and the task's soft limit, often copied from the "
            "submit host, is below its hard limit.",
    .action = "Raises the soft limit for any program, and says so only for a known parallel "
              "runtime. Under an explicit --propagate it warns instead.",
    .cure = "Admins: set PropagateResourceLimitsExcept=MEMLOCK in slurm.conf.",
    .evidence = "Real verbs (Soft-RoCE), with a verbs program and with Open MPI over UCX.",
};
