#include "node/node.h"
#include "program/mpi.h"
#include "program/program.h"
#include "program/transport.h"
#include "rules/fabric.h"
#include "runtime/gasnet.h"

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
    finding->result = result_is(out, "verbs runs three to ten times slower than Omni-Path's own "
                                     "interface, often with \"ibv_reg_mr failed\"");
    finding_cure(out, finding, fabric_omnipath_cure(facts, out));
    finding_doubt(finding, program->gasnet->conduit ? program->gasnet->doubt : program->mpi->doubt);
}

const struct check verbs_on_omnipath_check = {
    .id = "verbs-on-omnipath",
    .run = check_verbs_on_omnipath,
    .summary = "The program would use verbs on an Omni-Path network.",
    .when = "Verbs is the programming interface of InfiniBand. Omni-Path adapters (driver hfi1) "
            "offer it too, but it is three to ten times slower there than their own library, PSM2. "
            "This finding appears if all of the node's active adapters are Omni-Path, and the "
            "program will use verbs through UCX, through another transport of its MPI, or through "
            "GASNet's ibv conduit.",
    .action = "It warns, and changes nothing.",
    .cure = "Make the MPI use PSM2, or on CN5000 and later libfabric's opx provider; the message "
            "gives the settings for your MPI. "
            "Rebuild a GASNet program with the ofi conduit.",
    .evidence = "This rule rests on users' reports and GASNet's documentation, and was tested on "
                "constructed nodes.",
};
