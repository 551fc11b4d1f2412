#include "inspect/plan.h"

#include <string.h>

#include "base/quote.h"
#include "inspect/probe.h"
#include "output/message.h"
#include "output/record.h"
#include "output/report.h"

static bool put(struct plan *plan, enum plan_part part, const char *bytes, size_t size)
{
    if (size >= PLAN_POOL_BYTES - plan->used)
        return false;
    memcpy(plan->pool + plan->used, bytes, size);
    plan->start[part] = plan->used;
    plan->size[part] = (uint32_t)size;
    plan->used += (uint32_t)size + 1;
    return true;
}

static bool put_string(struct plan *plan, enum plan_part part, const char *string)
{
    return !string || put(plan, part, string, strlen(string));
}

static bool put_fixes(struct arena *arena, const struct inspection *inspection, struct plan *plan)
{
    struct text edits = {.arena = arena};

    for (size_t i = 0; i < inspection->findings.count; i++) {
        const struct finding *finding = inspection->findings.items[i];
        if (finding->action != ACTION_FIX)
            continue;
        plan->raises_soft_memlock |= finding->raises_soft_memlock;
        plan->raises_hard_memlock |= finding->raises_hard_memlock;
        for (size_t j = 0; j < finding->edit_count; j++) {
            const struct edit *edit = &finding->edits[j];
            text_addf(&edits, "%c%s%s%s", (int)finding->program + 1, edit->name,
                      edit->value ? "=" : "", edit->value ? edit->value : "");
            text_add_bytes(&edits, "", 1);
        }
    }
    return edits.length == 0 || (put(plan, PLAN_EDITS, edits.data, edits.length) &&
                                 put(plan, PLAN_PROGRAM_OF, (const char *)inspection->program_of,
                                     inspection->step->local_tasks));
}

static void put_probes(struct arena *arena, const struct inspection *inspection, struct plan *plan)
{
    const struct probe_request request = probe_request_for(arena, inspection);
    struct text env = {.arena = arena};

    for (size_t i = 0; i < request.env.count; i++)
        text_add_bytes(&env, request.env.items[i], strlen(request.env.items[i]) + 1);
    /* An environment too large to pass on costs only the probes. */
    if (put(plan, PLAN_PROBE_ENV, text_string(&env), env.length))
        plan->probe_endpoints = request.endpoints;
}

static bool refuses_own_state(const struct inspection *inspection)
{
    for (size_t i = 0; i < inspection->findings.count; i++)
        if (inspection->findings.items[i]->action == ACTION_REFUSE &&
            inspection->findings.items[i]->about_node)
            return true;
    return false;
}

/* The first node reports in full, the next few what may differ, the rest only a refusal. */
static void add_report(struct text *text, const struct inspection *inspection)
{
    const struct step *step = inspection->step;
    struct strings refusals = {0};

    if (step->node_index >= SPEAKING_NODES && !refuses_own_state(inspection))
        return;
    text_addf(text, "hpccheck: report for step %" PRIu32 ".%" PRIu32 " on %s%s\n", step->job,
              step->id, quote_visible(text->arena, step->node_name ? step->node_name : "this node"),
              inspection->policy.job_options.dry_run ? " (dry run: nothing is started or changed)"
                                                     : "");
    if (step->leads) {
        report_inspection(text, inspection);
        return;
    }
    if (step->node_index < SPEAKING_NODES)
        report_node(text, inspection->node, &step->memlock);
    for (size_t i = 0; i < inspection->findings.count; i++)
        if (inspection->findings.items[i]->action == ACTION_REFUSE)
            strings_add(text->arena, &refusals, checks[inspection->findings.items[i]->id]->id);
    if (refusals.count > 0)
        report_line(text, "refuses", "%s", strings_join(text->arena, refusals, ", "));
}

static const char *messages_of(struct arena *arena, const struct inspection *inspection)
{
    const struct step *step = inspection->step;
    const struct job_options *job_options = &inspection->policy.job_options;
    struct text text = {.arena = arena};

    if (step->node_index == 0)
        text_add(&text, messages_about_policy(arena, &inspection->policy));
    text_add(&text, messages_before_launch(arena, inspection));
    /* A dry run signals nobody, so no node can wait to see whether another speaks. */
    if (job_options->dry_run &&
        (step->leads || (step->node_index < SPEAKING_NODES && refuses_own_state(inspection))))
        text_add(&text, messages_of_refusal(arena, inspection));
    if (job_options->report)
        add_report(&text, inspection);
    return text_string(&text);
}

bool plan_make(struct arena *arena, const struct inspection *inspection, uint64_t elapsed_us,
               struct plan *plan)
{
    const struct step *step = inspection->step;
    const struct job_options *job_options = &inspection->policy.job_options;
    const enum record_scope scope = step->leads ? RECORD_STEP : RECORD_NODE;
    const bool may_announce_late = inspection->refused && !step->leads && !job_options->dry_run &&
                                   !refuses_own_state(inspection);

    /* Parts that are never put point at this NUL. */
    plan->used = 1;
    plan->refuses = inspection->refused;
    plan->spans_nodes = step->nodes > 1;
    plan->dry_run = job_options->dry_run;
    const bool fits =
        put_string(plan, PLAN_MESSAGES, messages_of(arena, inspection)) &&
        put_string(plan, PLAN_REFUSAL, messages_of_refusal(arena, inspection)) &&
        put_string(plan, PLAN_RECORD, record_make(arena, inspection, scope, elapsed_us, NULL)) &&
        (!may_announce_late ||
         put_string(plan, PLAN_ANNOUNCERS_RECORD,
                    record_make(arena, inspection, RECORD_STEP, elapsed_us, NULL))) &&
        put_fixes(arena, inspection, plan);
    /* Beside a refusal between nodes, probes would only delay the first node's turn to speak. */
    const bool has_time = !inspection->refused || job_options->dry_run || step->nodes == 1;
    if (job_options->report && step->node_index < SPEAKING_NODES && has_time)
        put_probes(arena, inspection, plan);
    return fits;
}

const char *plan_part(const struct plan *plan, enum plan_part part)
{
    return plan->pool + plan->start[part];
}

struct strings plan_entries(struct arena *arena, const struct plan *plan, enum plan_part part)
{
    const char *first = plan_part(plan, part);
    struct strings entries = {0};

    for (const char *at = first; at < first + plan->size[part]; at += strlen(at) + 1)
        strings_add(arena, &entries, at);
    return entries;
}

struct strings plan_edits(struct arena *arena, const struct plan *plan, uint32_t task)
{
    const struct strings all = plan_entries(arena, plan, PLAN_EDITS);
    struct strings edits = {0};

    for (size_t i = 0; i < all.count && task < plan->size[PLAN_PROGRAM_OF]; i++)
        if (all.items[i][0] == plan_part(plan, PLAN_PROGRAM_OF)[task] + 1)
            strings_add(arena, &edits, all.items[i] + 1);
    return edits;
}
