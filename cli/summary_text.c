/* A summary for an admin to read. */
#include <string.h>
#include <time.h>

#include "base/number.h"
#include "base/quote.h"
#include "summary_print.h"

enum {
    SECONDS_IN_HOUR = 3600,
    COUNT_WIDTH = 9,
    BAR_WIDTH = 24,
    /* Where a row's own text starts. */
    ROW_INDENT = 2 + COUNT_WIDTH + 1,
};

static const char *time_text(struct arena *arena, uint64_t seconds)
{
    const time_t time = (time_t)seconds;
    char text[64];
    struct tm local;

    if (!localtime_r(&time, &local) || !strftime(text, sizeof text, "%F %T %Z", &local))
        return text_format(arena, "@%" PRIu64, seconds);
    return text_copy(arena, text);
}

/* Adds "3 WHAT" unless the count is 0. */
static void add_part(struct arena *arena, struct strings *parts, uint64_t count, const char *what)
{
    if (count > 0)
        strings_add(arena, parts, text_format(arena, "%" PRIu64 " %s", count, what));
}

static void add_rest(struct text *text, const struct tallies *tallies, uint64_t top)
{
    if (tallies->count > top)
        text_addf(text, "  and %" PRIu64 " more\n", tallies->count - top);
}

static void add_totals(struct text *text, const struct summary *summary)
{
    const struct line_counts *lines = &summary->lines;

    text_addf(text,
              "%" PRIu64 " record%s, %" PRIu64 " with an error of hpccheck's own; skipped %" PRIu64
              " torn or unknown record%s and %" PRIu64 " other line%s\n",
              lines->records, text_plural(lines->records), lines->errors, lines->unreadable,
              text_plural(lines->unreadable), lines->other_lines, text_plural(lines->other_lines));
    text_addf(text, "%" PRIu64 " step%s, %" PRIu64 " with a finding", summary->steps,
              text_plural(summary->steps), summary->steps_with_findings);
    if (summary->dry_runs > 0)
        text_addf(text, ", %" PRIu64 " only a dry run", summary->dry_runs);
    if (summary->since > 0)
        text_addf(text, ", since %s; skipped %" PRIu64 " earlier record%s",
                  time_text(text->arena, summary->since), lines->earlier,
                  text_plural(lines->earlier));
    text_add(text, "\n");
}

static const char *outcomes_text(struct arena *arena, const uint64_t outcomes[STEP_OUTCOME_COUNT])
{
    struct strings parts = {0};

    add_part(arena, &parts, outcomes[STEP_FAILED], "failed");
    add_part(arena, &parts, outcomes[STEP_SINGLETONS], "ran as singletons");
    add_part(arena, &parts, outcomes[STEP_SUCCEEDED], "succeeded");
    add_part(arena, &parts, outcomes[STEP_UNKNOWN], "unknown");
    return strings_join(arena, parts, ", ");
}

static void add_review_row(struct text *text, const struct tally *tally)
{
    struct arena *arena = text->arena;
    const struct review_figures *review = tally->review;

    text_addf(text, "  %*" PRIu64 " %s (%s)\n", COUNT_WIDTH, tally->count,
              quote_visible(arena, tally->key), strings_join(arena, review->findings, ", "));
    text_addf(text, "%*soutcome: %s\n", ROW_INDENT, "", outcomes_text(arena, review->outcomes));
    text_addf(text, "%*susers:   %s%s\n", ROW_INDENT, "",
              quote_visible(arena, strings_join(arena, review->users, ", ")),
              review->has_more_users ? " and others" : "");
    text_addf(text, "%*slatest:  step %" PRIu32 ".%" PRIu32 " of %s, %s\n", ROW_INDENT, "",
              review->job, review->step, quote_visible(arena, review->user),
              time_text(arena, review->time));
}

static void add_review(struct text *text, const struct summary *summary, uint64_t top)
{
    const struct tallies *review = &summary->review;
    const uint64_t steps = summary->would_be_refused.steps;
    const uint64_t end_unknown = summary->would_be_refused.end_unknown;

    if (steps == 0)
        return;
    text_addf(text, "\nWould have been refused: %" PRIu64 " step%s, of which %" PRIu64 " exited 0",
              steps, text_plural(steps), summary->would_be_refused.exited_zero);
    if (end_unknown > 0)
        text_addf(text, " and %" PRIu64 " did not log an end", end_unknown);
    text_add(text, review->count > 0 ? "\nThose that exited 0, by program\n" : "\n");
    for (size_t i = 0; i < review->count && i < top; i++)
        add_review_row(text, review->items[i]);
    add_rest(text, review, top);
    if (review->count == 0)
        return;
    text_add(text,
             "  Ask these users before you enforce. Singletons are tasks that each did the whole\n"
             "  work alone. That ruins the results of an MPI job, but is right in a task farm,\n"
             "  which can say so with srun --mpi=none. Only its users know which a program is.\n");
}

static void add_fix_review(struct text *text, const struct tallies *review, uint64_t top)
{
    if (review->count > 0)
        text_add(text, "\nWould have been changed by a fix, and exited 0 without it, by program\n");
    for (size_t i = 0; i < review->count && i < top; i++)
        add_review_row(text, review->items[i]);
    add_rest(text, review, top);
}

static void add_coverage(struct text *text, const struct summary *summary, uint64_t top)
{
    static const char *const meanings[COVERAGE_COUNT] = {
        [COVERAGE_BEFORE_LAUNCH] = "seen before launch",
        [COVERAGE_WHILE_RUNNING] = "seen while running",
        [COVERAGE_NO_MPI] = "had no MPI",
        [COVERAGE_UNKNOWN] = "stayed unknown",
        [COVERAGE_NOT_RECORDED] = "not recorded",
    };
    const struct tallies *reasons = &summary->unknown_reasons;
    struct strings parts = {0};

    for (size_t i = 0; i < reasons->count && i < top; i++)
        add_part(text->arena, &parts, reasons->items[i]->count, reasons->items[i]->key);
    if (reasons->count > top)
        strings_add(text->arena, &parts, "...");
    text_add(text, "\nCoverage: what hpccheck saw of each step's program\n");
    for (enum coverage coverage = 0; coverage < COVERAGE_COUNT; coverage++) {
        if (coverage == COVERAGE_NOT_RECORDED && summary->coverage[coverage] == 0)
            continue;
        text_addf(text, "  %*" PRIu64 " %s", COUNT_WIDTH, summary->coverage[coverage],
                  meanings[coverage]);
        if (coverage == COVERAGE_UNKNOWN && parts.count > 0)
            text_addf(text, " (%s)", strings_join(text->arena, parts, ", "));
        text_add(text, "\n");
    }
    if (!summary_covers_all_steps(summary))
        text_addf(text, "  Healthy steps are missing: %s written without log_steps=all.\n",
                  summary->lines.from_full_logs > 0 ? "part of this log was" : "this log was");
}

static void add_finding_figures(struct text *text, const struct finding_figures *figures)
{
    static const char *const done[] = {
        [ACTION_WARN] = "warned", [ACTION_FIX] = "fixed", [ACTION_REFUSE] = "refused"};
    struct arena *arena = text->arena;
    const char *outcomes = outcomes_text(arena, figures->outcomes);
    struct strings parts = {0};

    for (enum action action = ACTION_REFUSE; action >= ACTION_WARN; action--) {
        add_part(arena, &parts, figures->taken[action], done[action]);
        add_part(arena, &parts, figures->withheld[action],
                 text_format(arena, "would be %s", done[action]));
    }
    if (parts.count > 0)
        text_addf(text, " (%s)", strings_join(arena, parts, ", "));
    if (*outcomes)
        text_addf(text, "\n%*soutcome: %s", ROW_INDENT + BAR_WIDTH + 3, "", outcomes);
    if (figures->cpu_seconds > 0)
        text_addf(text, "\n%*sCPU-hours: %.2f", ROW_INDENT + BAR_WIDTH + 3, "",
                  (double)figures->cpu_seconds / SECONDS_IN_HOUR);
}

static void add_table(struct text *text, const struct tallies *tallies, const char *name,
                      uint64_t top)
{
    static const char full_bar[BAR_WIDTH + 1] = "########################";

    if (tallies->count > 0)
        text_addf(text, "\nBy %s\n", name);
    for (size_t i = 0; i < tallies->count && i < top; i++) {
        const struct tally *tally = tallies->items[i];
        const uint64_t width =
            number_max(number_times(tally->count, BAR_WIDTH) / tallies->items[0]->count, 1);
        text_addf(text, "  %*" PRIu64 " %-*.*s %s", COUNT_WIDTH, tally->count, BAR_WIDTH,
                  (int)width, full_bar, quote_visible(text->arena, tally->key));
        if (tally->finding)
            add_finding_figures(text, tally->finding);
        text_add(text, "\n");
    }
    add_rest(text, tallies, top);
}

void summary_print_text(const struct invocation *invocation, const struct summary *summary,
                        uint64_t top)
{
    struct text text = {.arena = invocation->arena};

    add_totals(&text, summary);
    add_review(&text, summary, top);
    add_fix_review(&text, &summary->fix_review, top);
    if (summary->steps > 0)
        add_coverage(&text, summary, top);
    for (enum dimension by = 0; by < DIMENSION_COUNT; by++)
        add_table(&text, &summary->by[by], dimension_names[by],
                  by == BY_FINDING ? number_max(top, CHECK_COUNT) : top);
    command_print(invocation, text_string(&text));
}
