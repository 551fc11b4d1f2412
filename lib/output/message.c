#include "output/message.h"

#include "base/env.h"
#include "base/quote.h"
#include "slurm/step.h"

enum {
    /* Cures are never cut: they must be pasted. */
    MAX_FIELD_BYTES = 2048,
    MAX_NAMES_SHOWN = 3,
    MAX_ERRORS_SHOWN = 5,
};

const char *message_verb(enum action action)
{
    static const char *const verbs[] = {"none", "warning", "fixed", "refused"};

    return verbs[action];
}

static void add_field(struct text *text, const char *label, const char *value)
{
    if (value)
        text_addf(text, "  %-8s %s\n", label, quote_brief(text->arena, value, MAX_FIELD_BYTES));
}

const char *message_change(struct arena *arena, const struct step *step,
                           const struct finding *finding)
{
    struct strings changes = {0};

    if (finding->raises_hard_memlock)
        return "lifted the hard memlock limit";
    if (finding->raises_soft_memlock)
        return "raised it to the hard limit";
    for (size_t i = 0; i < finding->edit_count && i < MAX_NAMES_SHOWN; i++) {
        const struct edit *edit = &finding->edits[i];
        const char *old = env_get(step->env, edit->name);
        const char *was = old ? text_format(arena, " (was %s)", quote_word(arena, old)) : "";
        if (edit->is_rank)
            strings_add(arena, &changes,
                        text_format(arena, "set %s to each task's number", edit->name));
        else
            strings_add(arena, &changes,
                        edit->value ? text_format(arena, "set %s=%s%s", edit->name,
                                                  quote_word(arena, edit->value), was)
                                    : text_format(arena, "unset %s", edit->name));
    }
    if (finding->edit_count > MAX_NAMES_SHOWN)
        strings_add(arena, &changes,
                    text_format(arena, "and %zu more", finding->edit_count - MAX_NAMES_SHOWN));
    return changes.count > 0 ? strings_join(arena, changes, ", ") : NULL;
}

/* If the first cure has a condition, none is the one to follow: only the user knows which holds. */
static void add_cures(struct text *text, const struct finding *finding)
{
    for (size_t i = 0; i < finding->cure_count; i++) {
        const struct cure *cure = &finding->cures[i];
        if (cure->condition)
            text_addf(text, "  %s%s", finding->cures[0].condition ? "" : "or, ", cure->condition);
        else if (i > 0)
            text_add(text, "  or");
        else
            text_add(text, finding->action == ACTION_FIX ? "  to avoid this message" : "  do this");
        text_addf(text, ": %s\n", quote_visible(text->arena, cure->text));
    }
}

void message_add(struct text *text, const struct policy *policy, const struct step *step,
                 const struct finding *finding)
{
    struct arena *arena = text->arena;
    const struct settings *settings = policy->settings;
    const char *id = checks[finding->id]->id;
    const bool fixed = finding->action == ACTION_FIX;
    const char *result = finding->result.in[finding->tense];
    const char *title =
        fixed ? text_format(arena, "%s; %s", finding->title, message_change(arena, step, finding))
              : finding->title;

    text_addf(text, "hpccheck: %s [%s]: %s\n", message_verb(finding->action), id,
              quote_brief(arena, title, MAX_FIELD_BYTES));
    add_field(text, "found:", finding->found);
    add_field(text, "result:", fixed ? text_format(arena, "otherwise, %s", result) : result);
    add_field(text, "note:", fixed ? NULL : finding->doubt);
    add_cures(text, finding);
    if (finding->action == ACTION_REFUSE && settings->allow_override)
        text_addf(text, "  to launch as typed: --hpccheck=skip=%s\n", id);
    add_field(text, "contact:", fixed ? NULL : settings->contact);
}

static bool is_quiet(const struct finding *finding)
{
    return finding->speaks == SPEAKS_NEVER ||
           (finding->speaks == SPEAKS_UNLESS_FIXED && finding->action == ACTION_FIX);
}

/* Several programs of one step may share a finding. */
static bool is_repeat(const struct findings *findings, size_t index)
{
    const struct finding *finding = findings->items[index];

    for (size_t i = 0; i < index; i++)
        if (findings->items[i]->id == finding->id &&
            findings->items[i]->action == finding->action &&
            findings->items[i]->program != finding->program && !is_quiet(findings->items[i]))
            return true;
    return false;
}

bool message_is_for_this_node(const struct inspection *inspection, const struct finding *finding)
{
    const struct step *step = inspection->step;

    if (is_quiet(finding) && !inspection->policy.job_options.report)
        return false;
    if (finding->action == ACTION_WARN && finding->scope == SCOPE_NODE)
        return step->node_index < REPORTING_NODES;
    return step->leads && (finding->action == ACTION_WARN || finding->action == ACTION_FIX);
}

const char *messages_of_findings(struct arena *arena, const struct inspection *inspection)
{
    const struct findings *findings = &inspection->findings;
    struct text text = {.arena = arena};

    for (size_t i = 0; i < findings->count; i++)
        if (message_is_for_this_node(inspection, findings->items[i]) && !is_repeat(findings, i))
            message_add(&text, &inspection->policy, inspection->step, findings->items[i]);
    return text_string(&text);
}

const char *messages_of_refusal(struct arena *arena, const struct inspection *inspection)
{
    const struct findings *findings = &inspection->findings;
    const struct step *step = inspection->step;
    struct text text = {.arena = arena};

    for (size_t i = 0; i < findings->count; i++) {
        struct finding finding = *findings->items[i];
        if (finding.action != ACTION_REFUSE || is_repeat(findings, i))
            continue;
        /* The first node cannot know whether it is alone. If a later one prints this, the first had
         * nothing to refuse. */
        if (step->nodes > 1 && step->node_name && finding.scope == SCOPE_STEP) {
            if (step->node_index > 0)
                finding.title = text_format(arena, "on %s, %s", step->node_name, finding.title);
            else
                finding.found =
                    text_format(arena, "%s, as seen on %s", finding.found, step->node_name);
        }
        message_add(&text, &inspection->policy, step, &finding);
    }
    return text_string(&text);
}

const char *messages_about_policy(struct arena *arena, const struct policy *policy)
{
    const struct strings errors = policy->settings->errors;
    struct text text = {.arena = arena};

    if (!policy_prints(policy))
        return "";
    for (size_t i = 0; i < errors.count && i < MAX_ERRORS_SHOWN; i++)
        text_addf(&text, "hpccheck: warning [settings]: %s; steps run, and none is refused\n",
                  errors.items[i]);
    if (policy->job_options_ignored)
        text_addf(&text,
                  "hpccheck: warning [settings]: this site does not let jobs weaken the checks "
                  "(allow_override=no), so that part of \"%s\" is ignored\n",
                  quote_brief(arena, policy->job_options.text, MAX_FIELD_BYTES));
    return text_string(&text);
}
