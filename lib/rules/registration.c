#include "rules/registration.h"

#include "base/number.h"
#include "node/node.h"
#include "program/libraries.h"
#include "program/program.h"
#include "program/transport.h"
#include "rules/fabric.h"
#include "runtime/gasnet.h"
#include "runtime/psm2.h"
#include "slurm/step.h"

/* UCX registers a receive pool of this size for RC, in one piece, on its first connection. */
#define UCX_POOL_BYTES (38 * MIB)

const struct adapter *registration_adapter(const struct node *node)
{
    const struct adapter *best = NULL;

    for (size_t i = 0; i < node->adapter_count; i++) {
        const struct adapter *adapter = &node->adapters[i];
        if (adapter->active && adapter->kind != ADAPTER_UNEXAMINED &&
            (!best || (adapter->infiniband && !best->infiniband)))
            best = adapter;
    }
    return best;
}

static enum reliance psm2_need(const struct facts *facts)
{
    const struct program *program = facts->program;
    const bool own =
        program->libraries->psm2_user || text_is_folded(program->gasnet->conduit, "psm");

    if (!node_active_of(facts->node, ADAPTER_HFI1) || !psm2_uses_adapter(program))
        return USE_NO;
    if (facts->transport->psm2 >= USE_DEFAULT || (own && program->gasnet->conduit))
        return USE_DEFAULT;
    return own || (facts->transport->psm2 == USE_MAYBE && !facts->transport->psm2_may_be_idle)
               ? USE_MAYBE
               : USE_NO;
}

enum reliance registration_need(const struct facts *facts)
{
    if (!fabric_is_needed(facts) || !registration_adapter(facts->node))
        return USE_NO;
    return psm2_need(facts) > facts->transport->verbs ? psm2_need(facts) : facts->transport->verbs;
}

const char *registration_user(const struct facts *facts)
{
    return facts->transport->verbs_user ? facts->transport->verbs_user : "PSM2";
}

bool registration_hard_limit_is_low(const struct facts *facts)
{
    const struct memlock *memlock = &facts->step->memlock;

    return memlock->known && memlock->hard < facts->memlock_min && facts->step->uid != 0;
}

uint64_t registration_floor(const struct facts *facts)
{
    return facts->memlock_min_is_set ? facts->memlock_min : UCX_POOL_BYTES;
}

const char *registration_floor_doubt(const struct facts *facts)
{
    return facts->memlock_min_is_set ? NULL : facts->transport->smaller_pool;
}

uint64_t registration_table_bytes(const struct node *node)
{
    uint64_t bytes = 0;

    for (size_t i = 0; i < node->adapter_count; i++) {
        if (!node->adapters[i].active)
            continue;
        if (node->adapters[i].mtt.bytes == 0)
            return 0;
        bytes = number_plus(bytes, node->adapters[i].mtt.bytes);
    }
    return bytes;
}

const char *registration_table_option(struct arena *arena, const struct node *node,
                                      const struct mtt *mtt)
{
    const uint64_t segment =
        number_times(number_power_of_two(mtt->log_per_segment), node->page_size);
    uint64_t log = 1;

    if (node->ram == 0 || segment == 0)
        return NULL;
    while (number_times(number_power_of_two(log), segment) < number_times(node->ram, 2))
        log++;
    if (text_is(mtt->module, "ib_mthca"))
        return text_format(arena, "options ib_mthca num_mtt=%" PRIu64 " log_mtts_per_seg=%" PRIu64,
                           number_power_of_two(log), mtt->log_per_segment);
    return text_format(arena, "options mlx4_core log_num_mtt=%" PRIu64 " log_mtts_per_seg=%" PRIu64,
                       log, mtt->log_per_segment);
}
