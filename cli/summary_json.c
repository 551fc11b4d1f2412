/* A summary as JSON. docs/formats.md describes the fields. */
#include "summary/exemption.h"
#include "summary_print.h"

static void add_actions(struct json entry, const char *key, const uint64_t *counts)
{
    const struct json object = json_add_object(entry, key);

    for (enum action action = ACTION_WARN; action <= ACTION_REFUSE; action++)
        json_add_number(object, action_names[action], counts[action]);
}

static void add_outcomes(struct json entry, const uint64_t counts[STEP_OUTCOME_COUNT])
{
    const struct json object = json_add_object(entry, "outcomes");

    for (enum step_outcome outcome = 0; outcome < STEP_OUTCOME_COUNT; outcome++)
        json_add_number(object, step_outcome_names[outcome], counts[outcome]);
}

static void add_finding(struct json entry, const struct finding_figures *figures)
{
    add_actions(entry, "taken", figures->taken);
    add_actions(entry, "withheld", figures->withheld);
    add_outcomes(entry, figures->outcomes);
    json_add_number(entry, "to_review", figures->to_review);
}

static void add_review(struct json entry, const char *program, const struct review_figures *review)
{
    json_add_strings(entry, "findings", review->findings);
    add_outcomes(entry, review->outcomes);
    json_add_string(entry, "exemption", exemption_for(entry.arena, program));

    const struct json latest = json_add_object(entry, "latest");
    json_add_number(latest, "time", review->time);
    json_add_number(latest, "job", review->job);
    json_add_number(latest, "step", review->step);
    json_add_string(latest, "user", review->user);
}

static void add_tallies(struct json parent, const char *key, const struct tallies *tallies)
{
    const struct json list = json_add_array(parent, key);

    for (size_t i = 0; i < tallies->count; i++) {
        const struct tally *tally = tallies->items[i];
        const struct json entry = json_add_object(list, NULL);
        json_add_string(entry, "key", tally->key);
        json_add_number(entry, "count", tally->count);
        if (tally->finding)
            add_finding(entry, tally->finding);
        if (tally->review)
            add_review(entry, tally->key, tally->review);
    }
}

static void add_coverage(struct json parent, const struct summary *summary)
{
    const struct json object = json_add_object(parent, "coverage");

    for (enum coverage coverage = 0; coverage < COVERAGE_COUNT; coverage++)
        json_add_number(object, coverage_names[coverage], summary->coverage[coverage]);
    add_tallies(object, "unknown_reasons", &summary->unknown_reasons);
    json_add_bool(object, "all_steps", summary_covers_all_steps(summary));
}

void summary_print_json(const struct invocation *invocation, const struct summary *summary)
{
    const struct json json = command_json(invocation);

    json_add_number(json, "records", summary->lines.records);
    json_add_number(json, "errors", summary->lines.errors);
    json_add_number(json, "unreadable", summary->lines.unreadable);
    json_add_number(json, "other_lines", summary->lines.other_lines);
    json_add_known(json, "since", summary->since);
    json_add_number(json, "earlier_records", summary->lines.earlier);
    json_add_number(json, "steps", summary->steps);
    json_add_number(json, "steps_with_findings", summary->steps_with_findings);
    json_add_number(json, "dry_runs", summary->dry_runs);

    const struct json spared = json_add_object(json, "would_be_refused");
    json_add_number(spared, "steps", summary->would_be_refused.steps);
    json_add_number(spared, "exited_zero", summary->would_be_refused.exited_zero);
    json_add_number(spared, "end_unknown", summary->would_be_refused.end_unknown);
    add_tallies(json, "to_review", &summary->review);
    add_coverage(json, summary);
    for (enum dimension by = 0; by < DIMENSION_COUNT; by++)
        add_tallies(json, text_format(json.arena, "by_%s", dimension_names[by]), &summary->by[by]);
    command_print_json(json);
}
