/* What the checks, and then policy, make of a scenario. */
#include <unistd.h>

#include "scenario.h"
#include "slurm/step.h"

const char *cures_text(const struct finding *finding)
{
    struct strings lines = {0};

    for (size_t i = 0; i < finding->cure_count; i++) {
        const struct cure *cure = &finding->cures[i];
        strings_add(test_arena, &lines,
                    cure->condition ? text_format(test_arena, "%s: %s", cure->condition, cure->text)
                                    : cure->text);
    }
    return strings_join(test_arena, lines, " | ");
}

static const char *describe(const struct finding *finding)
{
    const bool is_quiet = finding->speaks == SPEAKS_NEVER || finding->speaks == SPEAKS_UNLESS_FIXED;
    const char *const parts[] = {
        finding->title,
        finding->found,
        finding->result.in[TENSE_BEFORE],
        cures_text(finding),
        finding->doubt,
        finding->scope == SCOPE_NODE ? "[node]" : "[step]",
        is_quiet ? "[quiet]" : "[loud]",
        finding->raises_soft_memlock ? "[soft]" : NULL,
        finding->raises_hard_memlock ? "[hard]" : NULL,
    };
    struct text text = {.arena = test_arena};

    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (parts[i])
            text_addf(&text, "%s ", parts[i]);
    for (size_t i = 0; i < finding->edit_count; i++) {
        const struct edit *edit = &finding->edits[i];
        if (edit->value)
            text_addf(&text, "set %s=%s; ", edit->name, edit->value);
        else
            text_addf(&text, "unset %s; ", edit->name);
    }
    return text_string(&text);
}

void scenario_expect(enum check_id id, const char *common, const struct verdict *verdict)
{
    const struct findings findings =
        scenario_check(scenario_new(text_format(test_arena, "%s %s", common, verdict->scenario)));
    enum action action = ACTION_OFF;
    const char *text = "";

    for (size_t i = 0; i < findings.count; i++) {
        if (findings.items[i]->id != id)
            continue;
        ck_assert_msg(action == ACTION_OFF, "%s: several findings", shown(verdict->scenario));
        action = findings.items[i]->proposed;
        text = describe(findings.items[i]);
    }
    ck_assert_msg(action == verdict->action && holds(text, verdict->says ? verdict->says : ""),
                  "%.200s: wanted action %d and '%s', got %d: %s", verdict->scenario,
                  verdict->action, shown(verdict->says), action, text);
}

struct inspection *scenario_inspect(struct scenario *scenario, const char *site, const char *job)
{
    struct inspection *inspection = arena_alloc(test_arena, sizeof *inspection);
    const struct settings *settings = settings_load(test_arena, words_of(site), "line", getuid());
    const struct findings found = scenario_check(scenario);
    struct job_options job_options = {0};

    if (job)
        assert_text(job_options_parse(test_arena, job, &job_options), NULL);
    *inspection = (struct inspection){
        .step = &scenario->step,
        .node = &scenario->node,
        .policy = policy_for(test_arena, settings, &job_options, &scenario->step,
                             words_of("/opt/bin/app")),
        .programs = arena_alloc(test_arena, sizeof *inspection->programs),
        .program_count = 1,
        .program_of = arena_alloc(test_arena, scenario->step.local_tasks),
        .findings = found,
    };
    inspection->programs[0] = (struct step_program){&scenario->program, scenario->step.local_tasks};
    for (size_t i = 0; i < found.count; i++)
        policy_decide(test_arena, &inspection->policy, &scenario->facts, found.items[i]);
    inspection->refused = inspection_verdict(inspection) == ACTION_REFUSE;
    return inspection;
}
