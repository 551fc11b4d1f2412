#include "rules/psm2.h"

#include <stdlib.h>
#include <string.h>

#include "base/env.h"
#include "base/number.h"
#include "node/node.h"
#include "program/libraries.h"
#include "program/mpi.h"
#include "program/program.h"
#include "program/runtime.h"
#include "program/transport.h"
#include "runtime/gasnet.h"
#include "runtime/psm2.h"
#include "slurm/step.h"

enum {
    /* HFI1_MAX_SHARED_CTXTS and HFI_MAX_RAILS */
    MAX_RANKS_PER_CONTEXT = 8,
    MAX_RAILS = 4,
};

/* libpsm2 reads a first letter y or n, or a number. Anything else, such as "true" or "off", leaves
 * the default. */
static bool yes_or_no(const struct facts *facts, const char *name, bool otherwise)
{
    const char *value = program_variable(facts->program, name);
    char *end = NULL;

    if (!value)
        return otherwise;
    if (strchr("yYnN", value[0]))
        return value[0] == 'y' || value[0] == 'Y';

    const unsigned long number = strtoul(value, &end, 0);
    return end == value ? otherwise : number != 0;
}

/* libpsm2 reads the whole value as decimal, or else as hexadecimal, or else keeps the default. */
static int integer(const struct facts *facts, const char *name, int otherwise)
{
    static const int bases[] = {10, 16};
    const char *value = program_variable(facts->program, name);

    for (size_t i = 0; value && i < COUNT_OF(bases); i++) {
        char *end = NULL;
        const long number = strtol(value, &end, bases[i]);
        if (*end == '\0')
            return (int)number;
    }
    return otherwise;
}

/* libfabric leaves even an empty value alone. */
static bool multi_ep_is_unset(const struct facts *facts)
{
    return !env_get(program_env(facts->program), "PSM2_MULTI_EP");
}

bool psm2_multi_ep_is_on(const struct facts *facts)
{
    return multi_ep_is_unset(facts) ? facts->transport->psm2_through_ofi
                                    : yes_or_no(facts, "PSM2_MULTI_EP", false);
}

bool psm2_btl_sets_multi_ep(const struct facts *facts)
{
    return facts->transport->ofi_btl && multi_ep_is_unset(facts);
}

static bool gasnet_may_open(const struct facts *facts)
{
    return gasnet_opens_psm2(facts->program) != TRI_NO && node_active_of(facts->node, ADAPTER_HFI1);
}

bool psm2_has_own_user(const struct facts *facts)
{
    return facts->program->libraries->psm2_user || gasnet_may_open(facts);
}

const char *psm2_doubt(const struct facts *facts)
{
    const struct program *program = facts->program;

    if (facts->transport->psm2 == USE_MAYBE)
        return "its MPI may choose another transport";
    if (gasnet_opens_psm2(program) == TRI_UNKNOWN)
        return "GASNet may choose another provider";
    if (gasnet_opens_psm2(program) == TRI_YES)
        return program->gasnet->doubt;
    if (program->libraries->psm2_user && !program->libraries->executable_opens_psm2)
        return "only a library opens the program's own endpoint";
    return facts->transport->psm2 != USE_NO ? program->mpi->doubt : NULL;
}

const char *psm2_escape_text(const struct facts *facts, const struct findings *out)
{
    const struct parameter escape = facts->program->mpi->runtime->psm2_escape;

    return say(out, "%s=%s", escape.name, escape.value);
}

static bool mpi_keeps_psm2_to_itself(const struct facts *facts)
{
    return facts->transport->psm2 != USE_NO && facts->program->mpi->runtime->psm2_escape.name;
}

bool psm2_second_endpoint_would_hang(const struct facts *facts)
{
    const struct step *step = facts->step;
    /* Open MPI's psm2 MTL sets PSM2_DEVICES=self,shm for a job of several ranks on one node. */
    const bool by_mtl = step->nodes == 1 && step->tasks > 1 &&
                        step_asked_for_none(step) != TRI_YES &&
                        !facts->transport->psm2_through_ofi &&
                        !env_get(program_env(facts->program), "PSM2_DEVICES");

    return mpi_keeps_psm2_to_itself(facts) && (by_mtl || !psm2_uses_adapter(facts->program));
}

bool psm2_gasnet_competes_with_mpi(const struct facts *facts)
{
    return gasnet_may_open(facts) && mpi_keeps_psm2_to_itself(facts);
}

bool psm2_gasnet_clashes(const struct facts *facts)
{
    const bool second_opens = (psm2_multi_ep_is_on(facts) || psm2_btl_sets_multi_ep(facts)) &&
                              facts->program->libraries->psm2_multi_ep != TRI_NO;

    return psm2_gasnet_competes_with_mpi(facts) &&
           (!second_opens || psm2_second_endpoint_would_hang(facts));
}

static bool uses_hardware(const struct facts *facts)
{
    const struct program *program = facts->program;

    /* On one node, the MPI libraries keep PSM2 to shared memory unless told otherwise. */
    if (facts->step->nodes < 2 && !program_variable(program, "PSM2_DEVICES") &&
        facts->transport->psm2 != USE_NO)
        return false;
    return psm2_uses_adapter(program);
}

/* libpsm2 reads UNIT:PORT pairs up to the first that is malformed. Without any it uses one rail. */
static uint32_t count_mapped_rails(const char *map)
{
    uint32_t rails = 0;
    uint64_t number = 0;

    while (rails < MAX_RAILS && number_take(&map, &number) && *map++ == ':' &&
           number_take(&map, &number)) {
        rails++;
        if (*map++ != ',')
            break;
    }
    return rails > 0 ? rails : 1;
}

static void count_contexts(const struct facts *facts, struct psm2_budget *budget)
{
    const long multirail = integer(facts, "PSM2_MULTIRAIL", 0);
    const long only_unit = multirail ? -1 : integer(facts, "HFI_UNIT", -1);
    const char *map = env_get(program_env(facts->program), "PSM2_MULTIRAIL_MAP");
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
    budget->rails =
        multirail && multirail != 2 && units > 0 ? (uint32_t)number_min(units, MAX_RAILS) : 1;
    if (multirail && map)
        budget->rails = count_mapped_rails(map);
}

/* Open MPI, MVAPICH2 and GASNet set it. Other runtimes might, which is enough not to refuse. */
static bool lacks_local_rank(const struct facts *facts)
{
    const struct program *program = facts->program;

    return facts->transport->psm2 == USE_NO && !program->gasnet->conduit &&
           !program_variable(program, "MPI_LOCALRANKID") &&
           !program_variable(program, "PSC_MPI_PPN");
}

static void weigh_sharing(const struct facts *facts, bool multi_endpoint,
                          struct psm2_budget *budget)
{
    if (multi_endpoint) {
        budget->unshared_because = "multi-endpoint turns sharing off";
    } else if (!yes_or_no(facts, "PSM2_SHAREDCONTEXTS", true)) {
        budget->unshared_because = "PSM2_SHAREDCONTEXTS turns sharing off";
    } else if (lacks_local_rank(facts)) {
        budget->unshared_because =
            "sharing needs MPI_LOCALRANKID and MPI_LOCALNRANKS, which Slurm does not set";
        budget->doubt = "the program may set them itself";
    }
}

struct psm2_budget psm2_budget(const struct facts *facts, uint32_t endpoints, bool multi_endpoint)
{
    struct psm2_budget budget = {
        .tasks = facts->local_tasks,
        .where = "this node",
        .endpoints = endpoints,
        .ranks_per_context = 1,
    };

    if (facts->step->tasks > 1 && step_asked_for_none(facts->step) == TRI_YES)
        budget.doubt = "separate tasks need not all hold a context at the same time";
    weigh_sharing(facts, multi_endpoint, &budget);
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
