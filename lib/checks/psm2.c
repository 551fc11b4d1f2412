#include "checks/psm2.h"

#include <stdlib.h>

/* HFI1_MAX_SHARED_CTXTS */
enum {
    MAX_RANKS_PER_CONTEXT = 8
};

bool psm2_is_yes(const char *value)
{
    return value && (value[0] == 'y' || value[0] == 'Y' || (int)strtoul(value, NULL, 0) != 0);
}

/* libpsm2 reads its integers with strtol(), base 0, and falls back on its default. */
static long integer(const struct facts *facts, const char *name, long otherwise)
{
    const char *value = env_value(facts->program->env, name);
    char *end = NULL;
    const long number = value ? strtol(value, &end, 0) : 0;

    return value && end != value ? number : otherwise;
}

bool psm2_has_own_user(const struct facts *facts)
{
    const struct program *program = facts->program;
    const char *providers = env_value(program->env, "FI_PROVIDER");

    if (text_is_folded(program->gasnet.conduit, "ofi"))
        return node_active_of(facts->node, ADAPTER_HFI1) &&
               (!providers || text_is_folded(providers, "psm2"));
    return program->psm2_user || text_is_folded(program->gasnet.conduit, "psm");
}

const char *psm2_doubt(const struct facts *facts)
{
    const struct program *program = facts->program;

    if (facts->transport.psm2 == USE_MAYBE)
        return "its MPI may choose another transport";
    if (text_is_folded(program->gasnet.conduit, "ofi"))
        return "GASNet may choose another provider";
    if (program->gasnet.conduit)
        return program->gasnet.doubt;
    if (program->psm2_user && !program->executable_opens_psm2)
        return "only a library opens the program's own endpoint";
    return facts->transport.psm2 != USE_NO ? program->mpi.doubt : NULL;
}

bool psm2_gasnet_meets_openmpi(const struct facts *facts)
{
    return text_is_folded(facts->program->gasnet.conduit, "psm") &&
           facts->program->mpi.family == MPI_OPEN_MPI && facts->transport.psm2 != USE_NO;
}

static bool uses_hardware(const struct facts *facts)
{
    const struct program *program = facts->program;

    /* On one node, the MPI libraries keep PSM2 to shared memory unless told otherwise. */
    if (facts->step->nodes < 2 && !env_value(program->env, "PSM2_DEVICES") &&
        facts->transport.psm2 != USE_NO)
        return false;
    return transport_psm2_uses_adapter(program);
}

static void count_contexts(const struct facts *facts, struct psm2_budget *budget)
{
    const long multirail = integer(facts, "PSM2_MULTIRAIL", 0);
    const long only_unit = multirail ? -1 : integer(facts, "HFI_UNIT", -1);
    const char *map = env_value(facts->program->env, "PSM2_MULTIRAIL_MAP");
    uint32_t units = 0;

    budget->applies = uses_hardware(facts);
    for (size_t i = 0; i < facts->node->adapter_count; i++) {
        const struct adapter *adapter = &facts->node->adapters[i];
        if (!adapter->has_lid || (only_unit >= 0 && adapter->unit != (unsigned long)only_unit))
            continue;
        units++;
        budget->contexts += adapter->contexts;
        budget->free_contexts += adapter->free_contexts;
        budget->applies &= adapter->contexts > 0;
    }
    budget->applies &= units > 0 && facts->node->adapters_complete;

    /* 2 keeps a task to the units on its own socket, so only one rail is certain. */
    budget->rails = multirail && multirail != 2 && units > 0 && !map ? units : 1;
    for (; multirail && map && *map; map++)
        budget->rails += *map == ',';
}

static const char *why_unshared(const struct facts *facts, bool multi_endpoint)
{
    const struct program *program = facts->program;
    const char *sharing = env_value(program->env, "PSM2_SHAREDCONTEXTS");

    if (multi_endpoint)
        return "multi-endpoint turns sharing off";
    if (sharing && !psm2_is_yes(sharing))
        return "PSM2_SHAREDCONTEXTS turns sharing off";
    /* Open MPI and MVAPICH2 set it. Other runtimes might, which is enough not to refuse. */
    if (facts->transport.psm2 == USE_NO && !program->gasnet.conduit &&
        !env_value(program->env, "MPI_LOCALRANKID") && !env_value(program->env, "PSC_MPI_PPN"))
        return "sharing needs MPI_LOCALRANKID and MPI_LOCALNRANKS, which Slurm does not set";
    return NULL;
}

struct psm2_budget psm2_budget(const struct facts *facts, uint32_t endpoints, bool multi_endpoint)
{
    struct psm2_budget budget = {
        .tasks = facts->local_tasks,
        .where = "this node",
        .endpoints = endpoints,
        .ranks_per_context = 1,
        .unshared_because = why_unshared(facts, multi_endpoint),
    };

    count_contexts(facts, &budget);
    const uint64_t each = (uint64_t)endpoints * budget.rails;
    uint64_t groups = budget.contexts / number_max(each, 1);
    if (!budget.unshared_because) {
        const long ranks = integer(facts, "PSM2_RANKS_PER_CONTEXT", MAX_RANKS_PER_CONTEXT);
        const long cap = integer(facts, "PSM2_MAX_CONTEXTS_PER_JOB",
                                 integer(facts, "PSM2_SHAREDCONTEXTS_MAX", INT32_MAX));
        budget.ranks_per_context =
            (uint32_t)number_min(ranks > 1 ? (uint64_t)ranks : 1, MAX_RANKS_PER_CONTEXT);
        if (number_max(cap > 0 ? (uint64_t)cap : 0, 1) < groups)
            groups = budget.job_cap = cap > 1 ? (uint64_t)cap : 1;
    }
    budget.needed = number_times(
        ((uint64_t)budget.tasks + budget.ranks_per_context - 1) / budget.ranks_per_context, each);
    budget.tasks_that_fit = number_times(groups, budget.ranks_per_context);
    return budget;
}

const char *psm2_budget_text(const struct findings *out, const struct psm2_budget *budget)
{
    struct text text = {.arena = out->arena};

    text_addf(&text, "%" PRIu32 " task%s on %s x %" PRIu32 " endpoint%s x %" PRIu32 " rail%s",
              budget->tasks, text_plural(budget->tasks), budget->where, budget->endpoints,
              text_plural(budget->endpoints), budget->rails, text_plural(budget->rails));
    if (!budget->unshared_because)
        text_addf(&text, ", %" PRIu32 " to a context,", budget->ranks_per_context);
    text_addf(&text, " need %" PRIu64 " contexts; have %" PRIu64, budget->needed, budget->contexts);
    if (budget->job_cap > 0)
        text_addf(&text, ", of which PSM2_MAX_CONTEXTS_PER_JOB allows %" PRIu64, budget->job_cap);
    if (budget->unshared_because)
        text_addf(&text, " (%s)", budget->unshared_because);
    return text_string(&text);
}

const char *psm2_budget_cure(const struct findings *out, const struct psm2_budget *budget)
{
    if (budget->tasks_that_fit == 0)
        return "ask the admins to raise hfi1's num_user_contexts";
    return say(out, "use --ntasks-per-node=%" PRIu64 " or fewer", budget->tasks_that_fit);
}
