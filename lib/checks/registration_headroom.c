#include <string.h>

#include "base/number.h"
#include "node/node.h"
#include "program/mpi.h"
#include "program/program.h"
#include "program/transport.h"
#include "rules/registration.h"
#include "runtime/gasnet.h"
#include "slurm/step.h"

/* Open MPI's own warning had this threshold. */
static bool covers(uint64_t have, uint64_t memory)
{
    return have >= memory - memory / 4;
}

static uint64_t memlock_of(const struct facts *facts)
{
    const struct memlock *memlock = &facts->step->memlock;

    if (!memlock->known || facts->step->uid == 0 ||
        (memlock->raisable && registration_hard_limit_is_low(facts)))
        return UNLIMITED;
    return memlock->hard;
}

/* 0 if unknown. */
static uint64_t step_memory(const struct facts *facts, struct findings *out)
{
    if (facts->step->memory > 0)
        return facts->step->memory;
    out->wants |= WANT_RAM;
    return facts->node->ram;
}

static const char *table_cure(const struct facts *facts, struct findings *out,
                              const struct mtt *mtt)
{
    const char *option = registration_table_option(out->arena, facts->node, mtt);

    out->wants |= WANT_TOPOLOGY;
    if (!option)
        return say(out, "ask the admins to enlarge %s's MTT to twice the node's RAM", mtt->module);
    return say(out,
               "ask the admins to put \"%s\" in /etc/modprobe.d and reload the driver; that covers "
               "twice this node's %s",
               option, size_text(out->arena, facts->node->ram));
}

static bool check_table(const struct facts *facts, struct findings *out)
{
    struct arena *arena = out->arena;
    const uint64_t table = registration_table_bytes(facts->node);
    const uint32_t tasks = facts->step->local_tasks;

    if (table == 0 || facts->transport->verbs == USE_NO)
        return false;
    const uint64_t memory = step_memory(facts, out);
    const uint64_t least = registration_floor(facts);
    const bool starved = table / tasks < least && least != UNLIMITED;
    if (!starved && covers(table, memory))
        return false;

    const struct adapter *adapter = node_active(facts->node);
    const struct mtt *mtt = &adapter->mtt;
    struct finding *finding =
        finding_add(out, starved ? ACTION_REFUSE : ACTION_WARN, "%s on %s can register only %s%s",
                    adapter->name, facts_node_name(facts), size_text(arena, table),
                    memory ? say(out, " of the step's %s", size_text(arena, memory)) : "");
    finding->found =
        say(out,
            "its MTT maps %" PRIu64 " segments x %" PRIu64 " pages x %s = %s for all processes; "
            "%" PRIu32 " task%s on this node would have %s each, and need at least %s",
            mtt->segments, number_power_of_two(mtt->log_per_segment),
            size_text(arena, facts->node->page_size), size_text(arena, mtt->bytes), tasks,
            text_plural(tasks), size_text(arena, table / tasks), size_text(arena, least));
    finding->result = result_is(
        out, "once the table is full, registration fails (\"ibv_reg_mr failed\") or hangs");
    if (starved && table >= facts->memlock_min)
        finding_cure(
            out, finding,
            say(out, "use --ntasks-per-node=%" PRIu64 " or fewer", table / facts->memlock_min));
    finding_cure(out, finding, table_cure(facts, out, mtt));
    if (facts->transport->verbs < USE_DEFAULT)
        finding_doubt(finding, "it may choose a transport that registers nothing");
    if (mtt->is_unsure)
        finding_doubt(finding,
                      "the driver's version is unknown, and some enlarge the table unseen");
    if (starved)
        finding_doubt(finding, registration_floor_doubt(facts));
    finding_doubt(finding, facts->program->mpi->doubt);
    return true;
}

/* The limit is for each process, so it is set against each task's share. */
static void check_memlock(const struct facts *facts, struct findings *out)
{
    struct arena *arena = out->arena;
    const uint64_t limit = memlock_of(facts);
    const uint32_t tasks = facts->step->local_tasks;

    if (limit == UNLIMITED || registration_hard_limit_is_low(facts))
        return;
    const uint64_t memory = step_memory(facts, out);
    if (covers(limit, memory / tasks))
        return;

    struct finding *finding = finding_add(
        out, ACTION_WARN, "a task on %s can register only %s of its %s", facts_node_name(facts),
        size_text(arena, limit), size_text(arena, memory / tasks));
    finding->found =
        say(out,
            "have %s a task (the hard memlock limit); the step has %s for %" PRIu32
            " task%s on this node",
            size_text(arena, limit), size_text(arena, memory), tasks, text_plural(tasks));
    finding->result = result_is(out, "large messages or windows may fail (\"ibv_reg_mr failed\")");
    finding_cure(out, finding, MEMLOCK_ADMIN_CURE);
    if (registration_need(facts) < USE_DEFAULT)
        finding_doubt(finding, "it may choose a transport that registers nothing");
}

/* A size in bytes unless it has a unit, or a fraction of RAM: "0.5", "2/3". 0 if unknown. */
static uint64_t gasnet_promise(const struct facts *facts, struct findings *out, const char *value)
{
    const char *rest = value;
    double fraction = 0;
    double denominator = 1;
    uint64_t bytes = 0;

    if (number_take_real(&rest, &fraction)) {
        rest += strspn(rest, " ");
        if (*rest == '/') {
            rest += 1 + strspn(rest + 1, " ");
            if (!number_take_real(&rest, &denominator))
                return 0;
        }
        if (*rest == '\0' && denominator > 0 && fraction / denominator <= 1) {
            out->wants |= WANT_TOPOLOGY;
            /* In halves, since the largest uint64_t rounds to a double that does not fit. */
            return number_times((uint64_t)((double)facts->node->ram / 2 * (fraction / denominator)),
                                2);
        }
    }
    return size_parse(value, &bytes) ? bytes : 0;
}

/* With the variable set, ibv-conduit may skip its own probe, and believe it. */
static bool check_gasnet_promise(const struct facts *facts, struct findings *out)
{
    struct arena *arena = out->arena;
    const char *value = program_variable(facts->program, "GASNET_PHYSMEM_MAX");
    const uint32_t tasks = facts->step->local_tasks;

    if (!value || !text_is_folded(facts->program->gasnet->conduit, "ibv") ||
        !node_active(facts->node))
        return false;
    const uint64_t table = registration_table_bytes(facts->node);
    const uint64_t locked = number_times(memlock_of(facts), tasks);
    const uint64_t have = table > 0 ? number_min(table, locked) : locked;
    const uint64_t promise =
        have < UNLIMITED ? gasnet_promise(facts, out, text_trim(arena, value)) : 0;
    if (promise <= have)
        return false;

    struct finding *finding =
        finding_add(out, ACTION_WARN, "GASNET_PHYSMEM_MAX=%s promises more than %s can register",
                    value, facts_node_name(facts));
    finding->found =
        say(out, "it is %s for the node, %s for each of %" PRIu32 " task%s; have %s each (%s)",
            size_text(arena, promise), size_text(arena, promise / tasks), tasks, text_plural(tasks),
            size_text(arena, have / tasks),
            have == locked ? "the hard memlock limit" : "the adapter's MTT");
    finding->result =
        result_would(out, "ibv-conduit", "fail to pin its segment (\"ibv_reg_mr failed\")");
    finding_cure(out, finding, say(out, "export GASNET_PHYSMEM_MAX=%" PRIu64 "K", have / KIB));
    finding_cure(out, finding,
                 have == locked ? MEMLOCK_ADMIN_CURE
                                : table_cure(facts, out, &node_active(facts->node)->mtt));
    return true;
}

static void check_registration_headroom(const struct facts *facts, struct findings *out)
{
    if (facts->step->local_tasks == 0)
        return;

    const bool needed = registration_need(facts) != USE_NO;
    const bool table_is_small = needed && check_table(facts, out);
    if (!check_gasnet_promise(facts, out) && needed && !table_is_small)
        check_memlock(facts, out);
}

const struct check registration_headroom_check = {
    .id = "registration-headroom",
    .run = check_registration_headroom,
    .scope = SCOPE_NODE,
    .summary = "Much of the step's memory cannot be registered for RDMA.",
    .when = "A program must register memory with an RDMA adapter before the adapter can use it. "
            "The memlock limit (ulimit -l) caps how much each task can register. Older Mellanox "
            "adapters (mlx4 and mthca) also have a memory translation table, or MTT, whose fixed "
            "size caps the total for the node. Later mlx4 drivers may size it themselves, so only "
            "the setting of OFED 1.5 and MLNX_OFED 3 is believed.\n"
            "This finding appears if the step uses RDMA between nodes, and either cap covers less "
            "than 75% of the step's memory on this node. It also appears if GASNET_PHYSMEM_MAX "
            "promises GASNet's ibv conduit more memory than can be registered.",
    .action = "It usually warns. It refuses the step if a task's share of the MTT is less than the "
              "38 MiB that UCX registers in one piece for its RC transport. If the site has set "
              "memlock_min itself, that value takes the place of the 38 MiB.",
    .cure = "For the MTT, ask the administrators to set the driver option that the message "
            "computes for this node; until then, fewer tasks on each node may help. For the "
            "memlock limit, ask them to set LimitMEMLOCK=infinity for slurmd. For GASNet, lower "
            "GASNET_PHYSMEM_MAX to the value that the message gives.",
    .evidence = "The rule for the MTT rests on the drivers' source alone, and was tested on "
                "constructed nodes. The effect of the memlock limit was seen on real verbs.",
};
