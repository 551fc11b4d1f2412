#include "base/number.h"
#include "node/node.h"
#include "program/program.h"
#include "program/transport.h"
#include "rules/check.h"
#include "slurm/step.h"

static const char *origin_of(const struct memlock *memlock)
{
    if (memlock->changed_by_job)
        return "a ulimit in the job";
    return memlock->propagated ? "the submit host" : "slurmd";
}

static void add_cures(const struct facts *facts, const struct findings *out,
                      struct finding *finding)
{
    const struct memlock *memlock = &facts->step->memlock;

    if (memlock->changed_by_job) {
        finding_cure(out, finding, "run `ulimit -Sl hard` just before the program starts");
    } else if (memlock->explicit || memlock->propagated) {
        finding_cure(
            out, finding,
            say(out, "run `ulimit -Sl hard` before %s", facts->launcher ? "mpirun" : "srun"));
        finding_cure(
            out, finding,
            memlock->explicit
                ? "give --propagate a list without MEMLOCK, such as --propagate=NONE"
                : "ask the admins for PropagateResourceLimitsExcept=MEMLOCK in slurm.conf");
    } else {
        finding_cure(out, finding, "ask the admins to set LimitMEMLOCK=infinity for slurmd");
    }
}

static void check_memlock_soft(const struct facts *facts, struct findings *out)
{
    const struct memlock *memlock = &facts->step->memlock;
    const struct adapter *adapter = node_active(facts->node);
    const bool may_register = facts->transport->verbs != USE_NO ||
                              facts->transport->psm2 != USE_NO ||
                              program_has(facts->program, USES_FABRIC);

    if (!adapter || !memlock->known || memlock->soft >= memlock->hard)
        return;

    const char *soft = size_text(out->arena, memlock->soft);
    const char *hard = size_text(out->arena, memlock->hard);
    struct finding *finding = finding_add(
        out, ACTION_FIX, "the soft memlock limit is %s, below the hard limit (%s)", soft, hard);
    finding->found = say(out, "%s has an active port on %s; the limit comes from %s",
                         facts_node_name(facts), adapter->name, origin_of(memlock));
    finding->result = result_would(out, say(out, "registering more than %s in a task", soft),
                                   "fail (\"ibv_reg_mr failed\")");
    add_cures(facts, out, finding);
    finding->scope = !memlock->propagated || memlock->changed_by_job ? SCOPE_NODE : SCOPE_STEP;
    if (!may_register)
        finding->speaks = SPEAKS_NEVER;
    finding->raises_soft_memlock = true;
    if (memlock->explicit && !memlock->changed_by_job)
        finding_doubt(finding, "you asked for this limit with --propagate");
}

const struct check memlock_soft_check = {
    .id = "memlock-soft",
    .run = check_memlock_soft,
    .any_program = true,
    .summary = "The soft memlock limit is below the hard one on an RDMA node.",
    .when =
        "An RDMA adapter, such as one for InfiniBand, can use only memory that is locked in RAM, "
        "and the memlock limit (ulimit -l) caps that memory. This finding appears if the node has "
        "an active RDMA port and the task's soft limit is below its hard limit. The usual cause is "
        "that Slurm has copied the soft limit from the host where the job was submitted.",
    .action = "It raises the soft limit to the hard one for any program, but prints a message only "
              "if the program may use the adapter. If you asked for the limit "
              "with srun's --propagate, it leaves the limit alone and warns. It can also only warn "
              "if a script in the job lowers the limit later.",
    .cure = "Run \"ulimit -Sl hard\" before srun or mpirun. Administrators can stop Slurm from "
            "copying the limit by setting PropagateResourceLimitsExcept=MEMLOCK in slurm.conf.",
    .evidence = "This was tested on real verbs in software (Soft-RoCE), with a verbs program and "
                "with Open MPI over UCX.",
};
