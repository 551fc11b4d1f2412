#include "base/number.h"
#include "node/node.h"
#include "program/mpi.h"
#include "program/program.h"
#include "program/transport.h"
#include "rules/registration.h"
#include "runtime/gasnet.h"
#include "slurm/step.h"

/* At this limit, verbs cannot even create its queues on a hardware adapter. */
#define TOO_LOW_FOR_QUEUES (64 * KIB)
#define MAY_BE_ENOUGH "no library states how much it needs, so this may be enough"

static bool would_fall_back(const struct facts *facts)
{
    return facts->step->memlock.hard <= TOO_LOW_FOR_QUEUES && facts->transport->falls_back_to_tcp &&
           facts->transport->verbs >= USE_DEFAULT;
}

static bool cannot_create_queues(const struct facts *facts, const struct adapter *adapter)
{
    return facts->step->memlock.hard <= TOO_LOW_FOR_QUEUES && adapter->infiniband &&
           facts->transport->verbs >= USE_DEFAULT;
}

static const char *reason_it_may_suffice(const struct facts *facts)
{
    const struct transport *transport = facts->transport;

    if (transport->verbs != USE_FORCED || transport->on_demand_paging ||
        facts->step->memlock.hard >= registration_floor(facts))
        return MAY_BE_ENOUGH;
    return facts->step->memlock.hard > TOO_LOW_FOR_QUEUES ? registration_floor_doubt(facts) : NULL;
}

static const char *reason_to_doubt(const struct facts *facts, const struct adapter *adapter)
{
    if (registration_need(facts) < USE_DEFAULT)
        return "it may choose a transport that registers nothing";
    if (would_fall_back(facts))
        return "nothing keeps it from falling back to TCP";
    if (!cannot_create_queues(facts, adapter) && reason_it_may_suffice(facts))
        return reason_it_may_suffice(facts);
    return facts->program->gasnet->conduit ? facts->program->gasnet->doubt
                                           : facts->program->mpi->doubt;
}

static void check_memlock_hard(const struct facts *facts, struct findings *out)
{
    const struct step *step = facts->step;
    const struct adapter *adapter = registration_adapter(facts->node);
    const bool needed = registration_need(facts) != USE_NO;

    /* Lifting the limit harms nothing, so a site that allows it has it for every program. */
    if (!adapter || !registration_hard_limit_is_low(facts) || !(needed || step->memlock.raisable))
        return;

    const char *hard = size_text(out->arena, step->memlock.hard);
    struct finding *finding = finding_add(
        out, ACTION_REFUSE, "%s lets a task lock only %s of memory, too little for RDMA",
        facts_node_name(facts), hard);
    finding->found = say(out,
                         "have %s a task (slurmd's hard memlock limit), need at least %s; %" PRIu32
                         " task%s on this node, where %s is active",
                         hard, size_text(out->arena, facts->memlock_min), step->local_tasks,
                         text_plural(step->local_tasks), adapter->name);
    if (needed)
        finding->found = say(
            out, "%s and %s registers memory%s", finding->found, registration_user(facts),
            facts->transport->forced_by ? say(out, " (forced by %s)", facts->transport->forced_by)
                                        : "");
    finding->result =
        would_fall_back(facts)
            ? result_would(out, "it",
                           "run over TCP, which is far slower, or hang (\"ibv_reg_mr failed\")")
            : result_would(out, "registration",
                           "fail (\"ibv_reg_mr failed\"), so that the ranks abort or hang");
    finding_cure(out, finding, MEMLOCK_ADMIN_CURE);
    if (step->memlock.raisable) {
        finding->proposed = ACTION_FIX;
        finding->raises_hard_memlock = true;
        finding->raises_soft_memlock = !step->memlock.explicit;
        if (!program_is_parallel(facts->program))
            finding->speaks = SPEAKS_NEVER;
    } else {
        finding_doubt(finding, reason_to_doubt(facts, adapter));
    }
}

const struct check memlock_hard_check = {
    .id = "memlock-hard",
    .run = check_memlock_hard,
    .scope = SCOPE_NODE,
    .any_program = true,
    .summary = "The hard memlock limit is too low to register memory.",
    .when =
        "A program must register memory with an RDMA adapter before the adapter can use it. That "
        "locks the memory in RAM, and counts against the memlock limit (ulimit -l). Tasks get "
        "their hard limit from slurmd, and a user cannot raise it.\n"
        "This finding appears if the hard limit is below the setting memlock_min, which is 64 MiB "
        "by default. The step must be one parallel job on several nodes, this node must have an "
        "active RDMA port, and the program must be likely to use it. Root's steps are exempt.",
    .action = "No library states how much it needs, so hpccheck refuses the step in only two "
              "cases, and otherwise warns.\n"
              "The first is a limit of 64 KiB or less for a program that uses verbs on InfiniBand "
              "or Omni-Path, since verbs cannot even create its queues then. A library that can "
              "fall back to TCP, as Open MPI can, still gets only a warning.\n"
              "The second is a job whose settings force verbs, without on-demand paging (which "
              "locks nothing in advance). It is refused if the limit is below the 38 MiB that UCX "
              "registers in one piece for its RC transport. If the site has set memlock_min "
              "itself, that value takes the place of the 38 MiB.\n"
              "If the site has set memlock_raise_hard=yes, hpccheck lifts the limit instead, and "
              "does so for any program.",
    .cure = "Ask the administrators to set LimitMEMLOCK=infinity in slurmd's systemd unit, and to "
            "restart slurmd. If you know that other nodes have a higher limit, keep the job off "
            "this one with --exclude.",
    .evidence = "This was tested on real verbs in software (Soft-RoCE). InfiniBand and Omni-Path "
                "were tested only on constructed nodes.",
};
