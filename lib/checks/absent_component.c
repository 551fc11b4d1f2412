#include "checks/absent_component.h"

#include "base/quote.h"
#include "command/command.h"
#include "node/node.h"
#include "program/mpi.h"
#include "program/program.h"
#include "rules/fabric.h"
#include "rules/site.h"
#include "runtime/components.h"
#include "slurm/step.h"

/* Unsetting does nothing to a setting from a file, or from the command itself. */
static const char *cure(const struct facts *facts, const struct findings *out,
                        const struct component_demand *demand)
{
    const char *name = demand->setting.name;
    const char *setting = say(out, "%s=%s", name, quote_word(out->arena, demand->any_other));

    if (program_variable(facts->program, name) && !command_overrides(facts->program->command, name))
        return say(out, "unset %s", name);
    return fabric_export_cure(facts, out, strings_of(out->arena, &setting, 1));
}

static const char *find_doubt(const struct facts *facts, struct findings *out,
                              const struct component_demand *demand)
{
    if (demand->doubt)
        return demand->doubt;
    if (facts->step->task_prolog || site_may_change_variables(facts, out))
        return "a task prolog or a plugin runs after this check, and may change the setting";
    return facts->program->mpi->doubt;
}

/* What is certain is said before the launch: MPI_Init has Slurm kill the step, often before any
 * task has exited with a status that would show it. */
static struct finding *report(const struct facts *facts, struct findings *out,
                              const struct component_demand *demand, const char *place)
{
    const struct parameter setting = demand->setting;
    const bool from_file = !program_variable(facts->program, setting.name);
    const char *doubt = find_doubt(facts, out, demand);
    struct finding *finding =
        finding_add(out, ACTION_WARN, "%s=%s%s asks for what %s does not have", setting.name,
                    setting.value, from_file ? ", from a parameter file," : "", place);

    finding->result = result_is(out, say(out, "MPI_Init fails, with status %u", demand->status));
    finding_cure(out, finding, cure(facts, out, demand));
    if (doubt)
        finding->speaks = SPEAKS_ON_EVIDENCE;
    finding->symptom = SYMPTOM_FAILURE;
    finding->failure_status = demand->status;
    finding_doubt(finding, doubt);
    return finding;
}

static void check_device(const struct facts *facts, struct findings *out)
{
    const struct component_demand *demand = component_needing_device(out->arena, facts->program);

    if (!demand || !facts->node->adapters_complete || node_active(facts->node))
        return;
    out->wants |= WANT_NETWORK;
    if (facts->node->has_gpu != TRI_NO)
        return;

    struct finding *finding = report(facts, out, demand, facts_node_name(facts));
    finding->found = say(out, "it has no active RDMA port, and without one %s will not use %s",
                         facts->program->mpi->name, demand->component);
    finding->scope = SCOPE_NODE;
}

void check_absent_component(const struct facts *facts, struct findings *out)
{
    const struct mpi *mpi = facts->program->mpi;

    if (!program_starts_mpi(facts->program))
        return;
    if (!mpi->unbuilt_component) {
        check_device(facts, out);
        return;
    }

    struct finding *finding = report(facts, out, mpi->unbuilt_component, mpi->name);
    finding->found = say(out, "%s has no usable component %s, and needs each one that is listed",
                         mpi->path, mpi->unbuilt_component->component);
}
