#include "checks/check.h"

static bool has_only_omnipath(const struct node *node)
{
    for (size_t i = 0; i < node->adapter_count; i++)
        if (node->adapters[i].active && node->adapters[i].kind != ADAPTER_HFI1)
            return false;
    return node->adapters_complete && node_active(node);
}

static const char *native_transport(const struct program *program)
{
    if (text_is_folded(program->gasnet.conduit, "ibv"))
        return "rebuild with GASNet's ofi conduit";
    if (program->mpi.family == MPI_OPEN_MPI)
        return "export OMPI_MCA_pml=cm OMPI_MCA_mtl=psm2";
    if (program->mpi.family == MPI_INTEL)
        return "export I_MPI_FABRICS=shm:ofi FI_PROVIDER=psm2";
    if (program->mpi.links_ofi)
        return "export MPIR_CVAR_CH4_NETMOD=ofi FI_PROVIDER=psm2";
    return "use an MPI built for PSM2 or libfabric";
}

static void check_verbs_on_omnipath(const struct facts *facts, struct findings *out)
{
    const struct program *program = facts->program;
    /* An MPI on one node uses shared memory; GASNet registers its segment regardless. */
    const bool leaves_node =
        facts->step->nodes > 1 || text_is_folded(program->gasnet.conduit, "ibv");

    if (facts->transport.verbs < USE_DEFAULT || !leaves_node || !has_only_omnipath(facts->node))
        return;

    struct finding *finding =
        finding_add(out, ACTION_WARN, "%s would use verbs on Omni-Path", program->name);
    finding->found =
        say(out, "%s uses verbs, and the only active adapter on %s is %s (hfi1)",
            facts->transport.verbs_user, facts_node_name(facts), node_active(facts->node)->name);
    finding->result = "three to ten times slower than PSM2, and \"ibv_reg_mr failed\" is common";
    finding->cure = native_transport(program);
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
