/* A summary as JSON. docs/formats.md describes the fields. */
#include <stdio.h>
#include <string.h>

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
    json_add_number(entry, "cpu_seconds", figures->cpu_seconds);
}

static void add_review(struct json entry, const char *program, const struct review_figures *review)
{
    json_add_strings(entry, "findings", review->findings);
    json_add_strings(entry, "users", review->users);
    json_add_bool(entry, "more_users", review->has_more_users);
    add_outcomes(entry, review->outcomes);
    json_add_string(entry, "exemption", exemption_for(entry.arena, program));

    const struct json latest = json_add_object(entry, "latest");
    json_add_number(latest, "time", review->time);
    json_add_number(latest, "job", review->job);
    json_add_number(latest, "step", review->step);
    json_add_string(latest, "user", review->user);
}

static void add_tally(struct json entry, const struct tally *tally)
{
    json_add_string(entry, "key", tally->key);
    json_add_number(entry, "count", tally->count);
    if (tally->finding)
        add_finding(entry, tally->finding);
    if (tally->review)
        add_review(entry, tally->key, tally->review);
}

static void print_tally(struct arena *arena, void *tally)
{
    const struct json entry = json_start(arena);

    add_tally(entry, tally);
    (void)fputs(json_line(entry), stdout);
}

/* Row by row, since json-c holds about 5 KiB for each, and there may be 100,000. */
static void print_list(struct arena *arena, const char *key, const struct tallies *tallies)
{
    printf(",\n  \"%s\": [", key);
    for (size_t i = 0; i < tallies->count; i++) {
        printf("%s\n    ", i > 0 ? "," : "");
        if (!arena_run(print_tally, tallies->items[i]))
            arena_exhausted(arena);
    }
    printf("\n  ]");
}

static void add_coverage(struct json parent, const struct summary *summary)
{
    const struct json object = json_add_object(parent, "coverage");

    for (enum coverage coverage = 0; coverage < COVERAGE_COUNT; coverage++)
        json_add_number(object, coverage_names[coverage], summary->coverage[coverage]);
    json_add_bool(object, "all_steps", summary_covers_all_steps(summary));

    const struct json reasons = json_add_array(object, "unknown_reasons");
    for (size_t i = 0; i < summary->unknown_reasons.count; i++)
        add_tally(json_add_object(reasons, NULL), summary->unknown_reasons.items[i]);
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
    add_coverage(json, summary);

    /* The lists go before the brace that closes the object. */
    const char *totals = json_text(json);
    printf("%.*s", (int)(strlen(totals) - strlen("\n}")), totals);
    print_list(json.arena, "to_review", &summary->review);
    print_list(json.arena, "fixes_to_review", &summary->fix_review);
    for (enum dimension by = 0; by < DIMENSION_COUNT; by++)
        print_list(json.arena, text_format(json.arena, "by_%s", dimension_names[by]),
                   &summary->by[by]);
    puts("\n}");
}
