#include "rules/fabric.h"

#include <string.h>

#include "command/command.h"
#include "node/node.h"
#include "program/mpi.h"
#include "program/program.h"
#include "program/transport.h"
#include "rules/cure.h"
#include "runtime/gasnet.h"
#include "slurm/step.h"

/* An MPI that fits --mpi=none joins its tasks even then. */
static bool tasks_run_alone(const struct facts *facts)
{
    const struct program *program = facts->program;
    const bool farm = step_asked_for_none(facts->step) != TRI_NO || facts->farm_sign;

    return farm && program->mpi->initialised && !program_has(program, FINDS_PEERS_WITHOUT_PMI) &&
           !(program->mpi->client.fits & PMI_BIT(facts->step->pmi));
}

bool fabric_is_needed(const struct facts *facts)
{
    return facts->step->nodes > 1 && !tasks_run_alone(facts);
}

const char *fabric_export_cure(const struct facts *facts, const struct findings *out,
                               struct strings settings)
{
    const char *words = strings_join(out->arena, settings, " ");

    for (size_t i = 0; i < settings.count; i++) {
        const char *setting = settings.items[i];
        if (command_overrides(facts->program->command,
                              text_slice(out->arena, setting, strcspn(setting, "="))))
            return cure_env_before_program(facts, out, words);
    }
    return say(out, "export %s", words);
}

static bool has_only_omnipath(const struct node *node)
{
    for (size_t i = 0; i < node->adapter_count; i++)
        if (node->adapters[i].active && !adapter_is_omnipath(&node->adapters[i]))
            return false;
    return node->adapters_complete && node_active(node);
}

bool fabric_is_verbs_on_omnipath(const struct facts *facts)
{
    /* An MPI on one node uses shared memory, but GASNet registers its segment regardless. */
    const bool uses_adapter =
        fabric_is_needed(facts) || text_is_folded(facts->program->gasnet->conduit, "ibv");

    return facts->transport->verbs >= USE_DEFAULT && uses_adapter && has_only_omnipath(facts->node);
}

const char *fabric_omnipath_cure(const struct facts *facts, const struct findings *out)
{
    const bool has_psm2 = !node_active_of(facts->node, ADAPTER_LATER_OMNIPATH);
    const struct strings settings =
        transport_omnipath_settings(out->arena, facts->program, has_psm2 ? "psm2" : "opx");

    if (text_is_folded(facts->program->gasnet->conduit, "ibv"))
        return "rebuild with GASNet's ofi conduit";
    return settings.count > 0 ? fabric_export_cure(facts, out, settings)
                              : say(out, "use an MPI built for %s",
                                    has_psm2 ? "PSM2 or libfabric" : "libfabric's opx provider");
}
