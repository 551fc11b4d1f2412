#include "base/env.h"
#include "node/node.h"
#include "program/program.h"
#include "program/transport.h"
#include "rules/psm2.h"
#include "slurm/step.h"

static uint32_t count_users(const struct facts *facts)
{
    return (uint32_t)(facts->transport->psm2 >= USE_DEFAULT) + psm2_has_own_user(facts);
}

static struct psm2_budget budget_of(const struct facts *facts)
{
    const uint32_t users = count_users(facts);
    /* An MPI that may not use PSM2 at all may not have libfabric turn it on either. */
    const bool multi_endpoint =
        psm2_multi_ep_is_on(facts) && (facts->transport->psm2 >= USE_DEFAULT ||
                                       env_get(program_env(facts->program), "PSM2_MULTI_EP"));

    return psm2_budget(facts, users, multi_endpoint || users > 1);
}

/* Ranks must agree on their BTLs, so every node decides by the fullest one. */
static struct psm2_budget budget_with_btl(const struct facts *facts)
{
    const uint32_t most = layout_most(&facts->step->layout);
    struct facts fullest = *facts;

    if (facts->local_tasks == facts->step->local_tasks && most > facts->local_tasks)
        fullest.local_tasks = most;

    struct psm2_budget budget = psm2_budget(&fullest, count_users(facts) + 1, true);
    if (fullest.local_tasks != facts->local_tasks)
        budget.where = "the fullest node";
    return budget;
}

/* One of the user's own settings, without which the step would fit; or NULL. */
static const char *costly_setting(const struct facts *facts, const struct findings *out)
{
    static const char *const names[] = {
        "PSM2_SHAREDCONTEXTS",     "PSM2_RANKS_PER_CONTEXT", "PSM2_MAX_CONTEXTS_PER_JOB",
        "PSM2_SHAREDCONTEXTS_MAX", "PSM2_MULTIRAIL",         "HFI_UNIT",
        "PSM2_MULTI_EP",
    };

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const struct facts trial = facts_with_variable(out->arena, facts, names[i], NULL);
        const struct psm2_budget budget = budget_of(&trial);
        if (budget.applies && !psm2_overdrawn(&budget))
            return names[i];
    }
    return NULL;
}

static struct finding *report(const struct facts *facts, struct findings *out, enum action action,
                              const struct psm2_budget *budget)
{
    struct finding *finding =
        finding_add(out, action, "%s has too few %sPSM2 contexts for %" PRIu32 " task%s",
                    facts_node_name(facts), action == ACTION_WARN ? "free " : "", budget->tasks,
                    text_plural(budget->tasks));

    finding->found = psm2_budget_text(out, budget);
    finding->result = result_would(out, "some ranks",
                                   "fail with \"PSM2 can't open hfi unit\", which ends the job");
    return finding;
}

static void report_shortage(const struct facts *facts, struct findings *out,
                            const struct psm2_budget *budget)
{
    struct finding *finding = report(facts, out, ACTION_REFUSE, budget);
    const char *setting = costly_setting(facts, out);

    if (setting)
        finding_cure(out, finding, say(out, "unset %s", setting));
    finding_cure(out, finding, psm2_budget_cure(out, budget));
    out->wants |= WANT_TOPOLOGY;
    if (budget->tasks_that_fit > 0 && facts->node->cores > budget->contexts)
        finding_cure(
            out, finding,
            say(out,
                "ask the admins to raise hfi1's num_user_contexts, since the node has %" PRIu32
                " cores",
                facts->node->cores));
    finding_doubt(finding, psm2_doubt(facts));
    finding_doubt(finding, budget->doubt);
}

/* Other steps may end at any moment, so this is never more than likely. */
static void report_busy(const struct facts *facts, struct findings *out,
                        const struct psm2_budget *budget)
{
    struct finding *finding = report(facts, out, ACTION_WARN, budget);

    finding->found =
        say(out, "%s, but only %" PRIu64 " are free now", finding->found, budget->free_contexts);
    finding_cure(out, finding, "ask for whole nodes, with --exclusive");
    finding_cure(out, finding, "put fewer tasks on each node");
    finding_doubt(finding, "other processes may release theirs in time");
}

static void check_psm2_contexts(const struct facts *facts, struct findings *out)
{
    const struct transport *transport = facts->transport;
    const uint32_t users = count_users(facts);
    const struct psm2_budget budget = budget_of(facts);
    const struct psm2_budget with_btl = budget_with_btl(facts);
    /* gasnet-spawner reports it instead; or psm2-multi-ep, if it would turn multi-endpoint on. */
    const bool reported = psm2_gasnet_competes_with_mpi(facts)
                              ? psm2_gasnet_clashes(facts)
                              : users > 1 && !psm2_multi_ep_is_on(facts);

    if (users == 0 || !budget.applies)
        return;
    if (psm2_overdrawn(&budget)) {
        if (!reported)
            report_shortage(facts, out, &budget);
        return;
    }
    if (transport->ofi_btl && psm2_overdrawn(&with_btl)) {
        struct finding *finding = report(facts, out, ACTION_FIX, &with_btl);
        finding->found =
            say(out, "Open MPI's ofi BTL takes an endpoint of its own: %s", finding->found);
        finding_edit(out, finding, transport->without_ofi_btl.name,
                     transport->without_ofi_btl.value);
        /* Every node makes the same change, so one message is enough. */
        finding->scope = SCOPE_STEP;
    }
    if (budget.needed > budget.free_contexts)
        report_busy(facts, out, &budget);
}

const struct check psm2_contexts_check = {
    .id = "psm2-contexts",
    .run = check_psm2_contexts,
    .scope = SCOPE_NODE,
    .summary = "The node has too few PSM2 hardware contexts.",
    .when = "An Omni-Path adapter (driver hfi1) has a fixed number of hardware contexts, which "
            "programs use through the PSM2 library. A task needs one context for each endpoint "
            "(connection to PSM2) that it opens, on each rail. A rail is an adapter port that the "
            "task uses, and there is only one unless PSM2_MULTIRAIL is set.\n"
            "Up to eight tasks can share a context, unless PSM2_MULTI_EP is on or "
            "PSM2_SHAREDCONTEXTS is off. This finding appears if the step's tasks on a node, after "
            "any sharing, need more contexts than the adapters in use have.",
    .action = "Open MPI's ofi BTL, one of its components for moving data, takes an endpoint of its "
              "own. If the step fits without that component, hpccheck turns it off. Otherwise it "
              "refuses the step.\n"
              "It only warns if the node has enough contexts but other processes hold them now, if "
              "you chose --mpi=none yourself, or if the program may turn sharing on by itself. The "
              "same goes if it is not sure that the program will use PSM2.",
    .cure = "Give srun the --ntasks-per-node that the message gives, or unset the variable that it "
            "names, such as one that turns sharing off. If other processes hold the contexts, use "
            "--exclusive. Administrators can raise the hfi1 driver's num_user_contexts.",
    .evidence = "This rule rests on the source of libpsm2 and of the hfi1 driver alone, and was "
                "tested on constructed nodes.",
};
