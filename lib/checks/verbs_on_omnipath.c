#include "checks/fabric.h"

static bool has_only_omnipath(const struct node *node)
{
    for (size_t i = 0; i < node->adapter_count; i++)
        if (node->adapters[i].active && node->adapters[i].kind != ADAPTER_HFI1)
            return false;
    return node->adapters_complete && node_active(node);
}

static const char *native_transport(const struct facts *facts, const struct findings *out)
{
    const struct strings settings = transport_psm2_settings(out->arena, facts->program);

    if (text_is_folded(facts->program->gasnet.conduit, "ibv"))
        return "rebuild with GASNet's ofi conduit";
    return settings.count > 0 ? fabric_export_cure(facts, out, settings)
                              : "use an MPI built for PSM2 or libfabric";
}

static void check_verbs_on_omnipath(const struct facts *facts, struct findings *out)
{
    const struct program *program = facts->program;
    /* An MPI on one node uses shared memory; GASNet registers its segment regardless. */
    const bool leaves_node =
        fabric_is_needed(facts) || text_is_folded(program->gasnet.conduit, "ibv");

    if (facts->transport.verbs < USE_DEFAULT || !leaves_node || !has_only_omnipath(facts->node))
        return;

    struct finding *finding =
        finding_add(out, ACTION_WARN, "%s would use verbs on Omni-Path", program->name);
    finding->found =
        say(out, "%s uses verbs, and the only active adapter on %s is %s (hfi1)",
            facts->transport.verbs_user, facts_node_name(facts), node_active(facts->node)->name);
    finding->result = "three to ten times slower than PSM2, and \"ibv_reg_mr failed\" is common";
    finding->cure = native_transport(facts, out);
    finding_doubt(finding, program->gasnet.conduit ? program->gasnet.doubt : program->mpi.doubt);
}

const struct check verbs_on_omnipath_check = {
    .id = "verbs-on-omnipath",
    .run = check_verbs_on_omnipath,
    .summary = "A verbs transport would run on Omni-Path.",
    .when = "The only active adapters are hfi1, and the runtime will use UCX, another verbs "
            "transport or GASNet's ibv conduit.",
    .action = "Warns.",
    .cure = "Choose PSM2 or libfabric, as the message shows for this runtime.",
    .evidence = "Users' reports and GASNet's documentation; tested on constructed sysfs trees.",
};
