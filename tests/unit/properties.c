/* Promises that must hold for any facts, tried on random scenarios through the checks and policy.
 */
#include <stddef.h>

#include "base/number.h"
#include "command/command.h"
#include "output/message.h"
#include "output/planner.h"
#include "program/mpi.h"
#include "program/program.h"
#include "random.h"
#include "scenario.h"
#include "slurm/step.h"

/* The one fact that is read from a file that a fix names. */
static void reread_pmi_library(struct program *program)
{
    struct pmi_loader *loader = &program->mpi->pmi_loader;
    const char *path = program_variable(program, "I_MPI_PMI_LIBRARY");

    if (!path)
        loader->named = LIBRARY_UNSET;
    for (enum pmi_library kind = LIBRARY_UNKNOWN; kind < LIBRARY_KINDS; kind++)
        if (text_is(path, loader->on_node[kind]))
            loader->named = kind;
}

static void apply_fixes(struct scenario *scenario, const struct inspection *inspection)
{
    struct memlock *memlock = &scenario->step.memlock;

    scenario->command.env = inspection_fixed_env(test_arena, inspection, 0, scenario->command.env);
    reread_pmi_library(&scenario->program);
    for (size_t i = 0; i < inspection->findings.count; i++) {
        const struct finding *finding = inspection->findings.items[i];
        if (finding->action == ACTION_FIX && finding->raises_hard_memlock)
            memlock->hard = UNLIMITED;
        if (finding->action == ACTION_FIX && finding->raises_soft_memlock)
            memlock->soft = memlock->hard;
    }
}

static bool has_action(const struct inspection *inspection, enum check_id id, enum action action)
{
    for (size_t i = 0; i < inspection->findings.count; i++)
        if (inspection->findings.items[i]->id == id &&
            inspection->findings.items[i]->action == action)
            return true;
    return false;
}

/* Two faults that no fix can cure share an ID with one that it can: PSM2 contexts that other
 * processes hold, and DAPL's trouble with Slurm's PMI-1 library. They are printed beside the fix.
 */
static bool was_warned_of_separately(const struct inspection *before, const struct finding *left)
{
    for (size_t i = 0; i < before->findings.count; i++)
        if (before->findings.items[i]->proposed == ACTION_WARN &&
            text_is(before->findings.items[i]->title, left->title))
            return true;
    return false;
}

static bool fix_settles_its_finding(uint64_t *state)
{
    const char *words = random_scenario(state);
    struct scenario *scenario = scenario_new(words);
    const struct inspection *before = scenario_inspect(scenario, "", NULL);

    if (inspection_verdict(before) != ACTION_FIX)
        return false;
    apply_fixes(scenario, before);

    const struct strings once = scenario->command.env;
    const struct strings twice = inspection_fixed_env(test_arena, before, 0, once);
    assert_text(strings_join(test_arena, twice, " "), strings_join(test_arena, once, " "));

    const struct findings after = scenario_inspect(scenario, "", NULL)->findings;
    for (size_t i = 0; i < after.count; i++)
        if (has_action(before, after.items[i]->id, ACTION_FIX) &&
            !was_warned_of_separately(before, after.items[i]))
            ck_abort_msg("%s: fixed, but then: %s", words, after.items[i]->title);
    return true;
}

TEST(a_fix_is_idempotent_and_leaves_no_finding_of_its_id)
{
    random_trials(6000, 600, fix_settles_its_finding);
}

static const char *const unknowns[] = {
    "unknown",
    "doubt",
    "gasnet-doubt",
    "origin-unknown",
    "layout-unknown",
    "limits-unknown",
    "ram=0 mem=0",
    "adapters-unknown",
    "capacity-unknown",
    "interfaces-unknown",
    "dat-conf-unknown",
    "types-unknown",
    "parameters-unknown",
    "psm2-age-unknown",
    "ucx-modules-unknown",
    "client-unknown",
    "age-unknown",
    "names-unknown",
    "unsearched",
};

static bool unknown_refuses_nothing_new(uint64_t *state)
{
    const char *words = random_scenario(state);
    struct scenario *scenario = scenario_new(words);
    const struct inspection *before = scenario_inspect(scenario, "", NULL);

    if (before->refused)
        return false;
    /* Each fact is lost on its own; and some stay lost for the rest. */
    for (size_t lost = 0; lost < COUNT_OF(unknowns); lost++) {
        const char *vaguer = text_format(test_arena, "%s %s", words, unknowns[lost]);
        const struct scenario known = *scenario;
        scenario_add(scenario, unknowns[lost]);

        const struct findings after = scenario_inspect(scenario, "", NULL)->findings;
        for (size_t i = 0; i < after.count; i++)
            if (after.items[i]->action == ACTION_REFUSE)
                ck_abort_msg("%s: %s", vaguer, after.items[i]->title);
        if (random_below(state, 10) == 0)
            words = vaguer;
        else
            *scenario = known;
    }
    return true;
}

TEST(making_a_fact_unknown_never_creates_a_refusal)
{
    random_trials(4000, 1500, unknown_refuses_nothing_new);
}

static bool mild_mode_changes_nothing(uint64_t *state)
{
    static struct plan plan;
    const char *words = random_scenario(state);
    const bool by_job = random_below(state, 2) == 0;
    const char *mode = random_choice(state, "audit|warn");
    const char *site = text_format(test_arena, "mode=%s action.%s=%s", by_job ? "enforce" : mode,
                                   checks[random_below(state, CHECK_COUNT)]->id,
                                   random_choice(state, "fix|refuse"));
    const struct inspection *inspection =
        scenario_inspect(scenario_new(words), site, by_job ? mode : NULL);

    memset(&plan, 0, offsetof(struct plan, pool) + plan.used);
    ck_assert(plan_make(test_arena, inspection, 0, &plan));
    ck_assert_msg(!plan.refuses && !plan.raises_soft_memlock && !plan.raises_hard_memlock &&
                      plan.size[PLAN_EDITS] == 0 && plan.size[PLAN_REFUSAL] == 0,
                  "%s: %s", site, words);
    ck_assert_msg(text_is(mode, "warn") || plan.size[PLAN_MESSAGES] == 0, "%s: %s", site, words);
    ck_assert((plan.size[PLAN_RECORD] > 0) == (inspection->findings.count > 0));
    return inspection->findings.count > 0;
}

TEST(audit_and_warn_never_change_a_task)
{
    random_trials(3000, 1500, mild_mode_changes_nothing);
}

static bool findings_are_complete(uint64_t *state)
{
    const char *words = random_scenario(state);
    const struct inspection *inspection = scenario_inspect(scenario_new(words), "", "report");

    for (size_t i = 0; i < inspection->findings.count; i++) {
        const struct finding *finding = inspection->findings.items[i];
        struct text text = {.arena = test_arena};
        message_add(&text, &inspection->policy, inspection->step, finding);
        ck_assert_msg(finding->found && finding->result.in[TENSE_BEFORE] &&
                          finding->result.in[TENSE_RUNNING] && finding->result.in[TENSE_FAILED] &&
                          *cures_text(finding) && !holds(text.data, "(null)") &&
                          (!finding->doubt || finding->action == ACTION_WARN),
                      "%s: %s", words, text.data);
    }
    return inspection->findings.count > 0;
}

TEST(every_finding_has_a_cause_a_result_and_a_cure_and_doubt_only_warns)
{
    random_trials(4000, 2000, findings_are_complete);
}

static bool check_needs_no_other(uint64_t *state)
{
    const char *words = random_scenario(state);
    struct scenario *scenario = scenario_new(words);
    const struct findings together = scenario_check(scenario);

    for (size_t i = 0; i < together.count; i++) {
        const struct finding *finding = together.items[i];
        struct findings alone = {.arena = test_arena, .current = finding->id};
        bool found = false;
        checks[finding->id]->run(&scenario->facts, &alone);
        for (size_t j = 0; j < alone.count; j++)
            found |= text_is(alone.items[j]->title, finding->title) &&
                     (alone.items[j]->cure_count == 0 ||
                      text_is(cures_text(alone.items[j]), cures_text(finding)));
        ck_assert_msg(found, "%s: %s", words, finding->title);
    }
    return together.count > 1;
}

TEST(a_finding_does_not_depend_on_the_checks_before_it)
{
    random_trials(3000, 500, check_needs_no_other);
}
