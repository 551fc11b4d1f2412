#include "checks/fabric.h"
#include "node/node.h"
#include "runtime/gasnet.h"
#include "runtime/mpi.h"
#include "runtime/program.h"
#include "runtime/transport.h"

static void check_verbs_on_omnipath(const struct facts *facts, struct findings *out)
{
    const struct program *program = facts->program;

    if (!fabric_is_verbs_on_omnipath(facts))
        return;

    struct finding *finding =
        finding_add(out, ACTION_WARN, "%s would use verbs on Omni-Path", program_name(program));
    finding->found =
        say(out, "%s uses verbs, and the only active adapter on %s is %s (hfi1)",
            facts->transport->verbs_user, facts_node_name(facts), node_active(facts->node)->name);
    finding->result =
        "verbs runs three to ten times slower than PSM2 here, often with \"ibv_reg_mr failed\"";
    finding->cure = fabric_omnipath_cure(facts, out);
    finding_doubt(finding, program->gasnet->conduit ? program->gasnet->doubt : program->mpi->doubt);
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
