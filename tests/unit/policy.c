#include "output/message.h"
#include "scenario.h"
#include "slurm/step.h"

/* Scenarios with one finding each. */
#define REFUSAL "mpich"
#define FIX "intel asked has-pmi1"
#define QUIET_FIX "mlx5 soft=8M"
#define WARNING "unknown launcher"
#define DOUBT "mpich doubt"

static const struct {
    const char *scenario;
    const char *site;
    const char *job;
    enum action action;
} decisions[] = {
    {REFUSAL, "", NULL, REFUSES},
    {REFUSAL, "mode=fix", NULL, WARNS},
    {REFUSAL, "mode=audit", NULL, ACTION_OFF},
    {REFUSAL, "mode=audit", "report", WARNS},
    {FIX, "mode=fix", NULL, FIXES},
    {FIX, "mode=warn", NULL, WARNS},
    {QUIET_FIX, "", NULL, FIXES},
    {QUIET_FIX, "mode=warn", NULL, ACTION_OFF},
    /* The job's options. */
    {REFUSAL, "", "warn", WARNS},
    {REFUSAL, "", "skip=pmi-mismatch", ACTION_OFF},
    {REFUSAL, "", "skip=pmi-library", REFUSES},
    {REFUSAL, "mode=audit", "enforce", REFUSES},
    {REFUSAL, "mode=off", "enforce", ACTION_OFF},
    {REFUSAL, "allow_override=no", "off,skip=pmi-mismatch", REFUSES},
    {REFUSAL, "allow_override=no mode=warn", "enforce", REFUSES},
    /* A mistake in the settings. */
    {REFUSAL, "mdoe=warn", "enforce", WARNS},
    {FIX, "timeuot=1", NULL, FIXES},
    {FIX, "mdoe=warn", NULL, ACTION_OFF},
    /* The site's action for one finding. */
    {REFUSAL, "action.pmi-mismatch=fix", NULL, WARNS},
    {WARNING, "action.nested-launcher=refuse", NULL, REFUSES},
    {FIX, "action.pmi-library=refuse", NULL, REFUSES},
    {FIX, "action.pmi-library=refuse mode=fix", NULL, FIXES},
    {DOUBT, "action.pmi-mismatch=refuse", NULL, WARNS},
    {QUIET_FIX, "action.memlock-soft=refuse", NULL, FIXES},
    /* What runs after us. */
    {REFUSAL " prolog", "", NULL, WARNS},
    {FIX " prolog", "", NULL, WARNS},
    {QUIET_FIX " prolog", "", NULL, FIXES},
    {FIX " overrides=I_MPI_PMI_LIBRARY", "", NULL, WARNS},
    /* Rules. */
    {REFUSAL, "exempt_partitions=debug,bat*", NULL, ACTION_OFF},
    {REFUSAL, "exempt_partitions=bat", NULL, REFUSES},
    {REFUSAL, "warn_nodes=n[1-4]", NULL, WARNS},
    {REFUSAL, "warn_nodes=n[2-4]", NULL, REFUSES},
    {REFUSAL, "warn_users=ada", NULL, WARNS},
    {REFUSAL, "warn_users=1000", NULL, WARNS},
    {REFUSAL, "warn_users=100,Ada", NULL, REFUSES},
    {REFUSAL, "warn_accounts=Physics", NULL, WARNS},
    {REFUSAL, "warn_programs=app", NULL, WARNS},
    {REFUSAL, "warn_programs=/opt/*", NULL, WARNS},
    {REFUSAL, "warn_programs=opt*,/app", NULL, REFUSES},
    {REFUSAL, "mode=audit enforce_users=ada", NULL, REFUSES},
    {REFUSAL, "mode=off enforce_users=ada", NULL, ACTION_OFF},
    {REFUSAL, "warn_nodes=n1 enforce_users=ada", NULL, WARNS},
    {REFUSAL, "enforce_users=ada warn_nodes=n1", NULL, WARNS},
};

TEST_ROWS(policy_decides, decisions)
{
    const struct inspection *inspection =
        scenario_inspect(scenario_new(row->scenario), row->site, row->job);

    ck_assert_uint_eq(inspection->findings.count, 1);
    ck_assert_msg(inspection_verdict(inspection) == row->action, "%s / %s / %s: action %d",
                  row->scenario, row->site, shown(row->job), inspection_verdict(inspection));
}

TEST(a_refusal_says_what_to_do)
{
    assert_text(messages_of_refusal(test_arena,
                                    scenario_inspect(scenario_new(REFUSAL), "contact=desk", NULL)),
                "hpccheck: refused [pmi-mismatch]: ./app needs --mpi=pmi2, but this step has "
                "--mpi=pmix (the site default)\n"
                "  found:   mpich (/libmpi.so), which speaks its own way, as seen on n1\n"
                "  result:  the 4 tasks would not find each other: each would do the whole work "
                "alone and exit 0, so the results of one calculation would be wrong\n"
                "  if the tasks are one calculation: add --mpi=pmi2 to this srun\n"
                "  if they are separate runs: add --mpi=none to this srun\n"
                "  to launch as typed: --hpccheck=skip=pmi-mismatch\n"
                "  contact: desk\n");
}

TEST(a_forbidden_way_out_is_not_offered_and_its_use_is_reported)
{
    const struct inspection *inspection =
        scenario_inspect(scenario_new(REFUSAL), "allow_override=no", "off");

    ck_assert(!holds(messages_of_refusal(test_arena, inspection), "skip="));
    assert_has(messages_about_policy(test_arena, &inspection->policy), "allow_override=no");
}

static bool prints(const char *words, uint32_t node_index)
{
    struct scenario *scenario = scenario_new(words);

    scenario->step.node_index = node_index;
    scenario->step.leads = node_index == 0;
    return *messages_of_findings(test_arena, scenario_inspect(scenario, "", NULL)) != '\0';
}

TEST(a_step_is_explained_once_and_a_node_by_the_first_eight)
{
    ck_assert(prints(FIX, 0) && !prints(FIX, 1) && !prints(QUIET_FIX, 0));
    ck_assert(prints(WARNING, 0) && !prints(WARNING, 1));
    ck_assert(prints("nccl shm=1G used=1G", 7) && !prints("nccl shm=1G used=1G", 8));
}
