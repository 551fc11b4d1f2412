/* A summary in Prometheus's text format. All are gauges, since they fall as the window moves on.
 * Labels hold only IDs and other slugs, which need no escaping: a label for each user, job or
 * program would have no bound. */
#include <inttypes.h>
#include <stdio.h>

#include "summary_print.h"

/* The findings that get series. Each known ID does, so that a rule can tell 0 from no data. */
struct series {
    struct tally *findings;
    size_t count;
};

static void print_head(const char *name, const char *help)
{
    printf("# HELP hpccheck_%s %s\n# TYPE hpccheck_%s gauge\n", name, help, name);
}

static void print_single(const char *name, const char *help, uint64_t value)
{
    print_head(name, help);
    printf("hpccheck_%s %" PRIu64 "\n", name, value);
}

static void print_sample(const char *name, const char *label, const char *key, uint64_t value)
{
    printf("hpccheck_%s{%s=\"%s\"} %" PRIu64 "\n", name, label, key, value);
}

static void print_totals(const struct summary *summary)
{
    print_single("records", "Log records in the window.", summary->lines.records);
    print_single("error_records", "Records of an error in hpccheck or its settings.",
                 summary->lines.errors);
    print_single("unreadable_records", "Records that are torn, or of an unknown format.",
                 summary->lines.unreadable);
    print_single("steps", "Steps in the window.", summary->steps);
    print_single("steps_with_findings", "Steps with a finding.", summary->steps_with_findings);
    print_single("all_steps_logged", "1 if every record was written under log_steps=all.",
                 summary_covers_all_steps(summary));
    print_single("would_be_refused_steps", "Steps that ran, and that mode=enforce would refuse.",
                 summary->would_be_refused.steps);
    print_single("to_review_steps", "Steps that would have been refused, but exited 0.",
                 summary->would_be_refused.exited_zero);
}

static void print_coverage(const struct summary *summary)
{
    print_head("coverage_steps", "Steps by what was seen of their program.");
    for (enum coverage coverage = 0; coverage < COVERAGE_COUNT; coverage++)
        print_sample("coverage_steps", "seen", coverage_names[coverage],
                     summary->coverage[coverage]);
    print_head("unknown_steps", "Steps whose program stayed unknown, by the reason.");
    for (size_t i = 0; i < summary->unknown_reasons.count; i++)
        print_sample("unknown_steps", "reason", summary->unknown_reasons.items[i]->key,
                     summary->unknown_reasons.items[i]->count);
}

static struct series series_of(struct arena *arena, const struct tallies *found)
{
    struct finding_figures *none = arena_alloc(arena, sizeof *none);
    struct series series = {arena_array(arena, CHECK_COUNT + found->count, sizeof(struct tally)),
                            CHECK_COUNT};

    for (enum check_id id = 0; id < CHECK_COUNT; id++)
        series.findings[id] = (struct tally){checks[id]->id, .finding = none};
    for (size_t i = 0; i < found->count; i++) {
        const enum check_id id = check_find(found->items[i]->key);
        const bool is_known = id < CHECK_COUNT && text_is(found->items[i]->key, checks[id]->id);
        series.findings[is_known ? id : series.count++] = *found->items[i];
    }
    return series;
}

static void print_part(const char *name, const struct tally *tally, const char *label,
                       const char *key, uint64_t value)
{
    printf("hpccheck_%s{finding=\"%s\",%s=\"%s\"} %" PRIu64 "\n", name, tally->key, label, key,
           value);
}

static void print_findings(struct series series)
{
    const struct tally *const end = series.findings + series.count;

    print_head("finding_steps", "Steps with the finding.");
    for (const struct tally *tally = series.findings; tally < end; tally++)
        print_sample("finding_steps", "finding", tally->key, tally->count);
    print_head("finding_taken_steps", "Steps with the finding, by what was done.");
    for (const struct tally *tally = series.findings; tally < end; tally++)
        for (enum action action = ACTION_WARN; action <= ACTION_REFUSE; action++)
            print_part("finding_taken_steps", tally, "action", action_names[action],
                       tally->finding->taken[action]);
    print_head("finding_withheld_steps", "Steps with the finding, by what mode=enforce would add.");
    for (const struct tally *tally = series.findings; tally < end; tally++)
        for (enum action action = ACTION_WARN; action <= ACTION_REFUSE; action++)
            print_part("finding_withheld_steps", tally, "action", action_names[action],
                       tally->finding->withheld[action]);
    print_head("finding_outcome_steps", "Steps that ran with the finding unfixed, by outcome.");
    for (const struct tally *tally = series.findings; tally < end; tally++)
        for (enum step_outcome outcome = 0; outcome < STEP_OUTCOME_COUNT; outcome++)
            print_part("finding_outcome_steps", tally, "outcome", step_outcome_names[outcome],
                       tally->finding->outcomes[outcome]);
    print_head("finding_cpu_seconds", "CPUs times seconds of the steps with the finding.");
    for (const struct tally *tally = series.findings; tally < end; tally++)
        print_sample("finding_cpu_seconds", "finding", tally->key, tally->finding->cpu_seconds);
    print_head("finding_to_review_steps", "Steps that the finding would refuse, but exited 0.");
    for (const struct tally *tally = series.findings; tally < end; tally++)
        print_sample("finding_to_review_steps", "finding", tally->key, tally->finding->to_review);
}

void summary_print_metrics(const struct invocation *invocation, const struct summary *summary)
{
    print_totals(summary);
    print_coverage(summary);
    print_findings(series_of(invocation->arena, &summary->by[BY_FINDING]));
}
