/* From lines to figures. tests/slurm/audit.bats does the same with what real steps have logged. */
#include "summary/summary.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/quote.h"
#include "policy/mode.h"
#include "summary/exemption.h"
#include "summary/window.h"
#include "unit.h"

/* A record of step 7.0 of two nodes. Later fields replace earlier ones, and ' stands for ". */
#define RECORD(scope, node, time, fields)                                                          \
    "{'hpccheck':1,'scope':'" scope "','time':" #time ",'job':7,'step':0,'node':'" #node "',"      \
    "'user':'ada','uid':1000,'tasks':4,'nodes':2,'program':'/"                                     \
    "app','elapsed_us':9,'findings':[]" fields "}\n"
#define FOUND(id, action, withheld)                                                                \
    ",'findings':[{'id':'" id "','action':'" action "','withheld':'" withheld "'}]"
#define SPARED FOUND("pmi-mismatch", "none", "refuse")
#define LAUNCH(node, time, fields) RECORD("step", node, time, ",'seen':'before_launch'" fields)
#define NODE(node, time, fields) RECORD("node", node, time, fields)
#define DEATH(node, time) NODE(node, time, ",'elapsed_us':0" FOUND("task-signal", "warn", ""))
#define END(node, time, ended, outcome, fields)                                                    \
    RECORD("outcome", node, time, ",'ended':'" ended "','outcome':'" outcome "'" fields)
#define FIRST_END(node, time) END(node, time, "success", "succeeded", ",'seen':'no_mpi'")

static struct strings lines_of(const char *log)
{
    char *text = text_copy(test_arena, log);

    for (char *quote = strchr(text, '\''); quote; quote = strchr(quote, '\''))
        *quote = '"';
    return strings_split(test_arena, text, "\n");
}

static struct summary *summary_of_lines(struct strings lines, bool backwards, uint64_t since)
{
    struct reader *reader = reader_new(test_arena, since);

    for (size_t i = 0; i < lines.count; i++) {
        const char *line = lines.items[backwards ? lines.count - 1 - i : i];
        reader_add_line(reader, line, strlen(line));
    }
    reader_end_file(reader);
    return summary_make(reader);
}

static struct summary *summary_of(const char *log)
{
    return summary_of_lines(lines_of(log), false, 0);
}

static const struct {
    const char *log;
    uint64_t steps;
} partings[] = {
    /* One step, whose second node is early, and ends days later. */
    {NODE(n2, 99, SPARED) LAUNCH(n1, 100, SPARED) DEATH(n2, 900000) DEATH(n2, 900001)
         END(n2, 900001, "failure", "failed", "") FIRST_END(n1, 500),
     1},
    /* The same lines twice, as from a node's own file and from the central one. */
    {LAUNCH(n1, 100, "") FIRST_END(n1, 200) LAUNCH(n1, 100, "") FIRST_END(n1, 200), 1},
    /* Two components, and a node that announces a refusal after logging its own finding. */
    {LAUNCH(n1, 100, "") NODE(n2, 100, SPARED) LAUNCH(n2, 101, ""), 1},
    {FIRST_END(n1, 200) DEATH(n1, 201), 1},
    {LAUNCH(n1, 100, "") LAUNCH(n1, 100, ",'step':1") LAUNCH(n1, 100, ",'uid':1001"), 3},
    /* Requeued: on the same node, on others, and with only outcomes logged. */
    {LAUNCH(n1, 100, "") LAUNCH(n1, 300, ""), 2},
    {LAUNCH(n1, 100, "") NODE(n2, 100, SPARED) NODE(n4, 299, SPARED) LAUNCH(n3, 300, ""), 2},
    {FIRST_END(n1, 100) FIRST_END(n1, 300) FIRST_END(n2, 500), 3},
    /* The ids have wrapped. */
    {LAUNCH(n1, 100, "") LAUNCH(n2, 9000000, "") FIRST_END(n2, 9000001), 2},
    /* Two clusters at once: by the steps' sizes, and since a step of one node has no other. */
    {LAUNCH(a1, 100, "") LAUNCH(b1, 101, ",'tasks':8") NODE(a2, 102, SPARED) FIRST_END(a1, 200), 2},
    {LAUNCH(a1, 100, ",'nodes':1") LAUNCH(b1, 100, ",'nodes':1"), 2},
    /* srun's own findings come before there is a step. */
    {LAUNCH(n0, 100, ",'step':null") LAUNCH(n0, 100, ",'step':null")
         LAUNCH(n0, 100, ",'step':4294967294") LAUNCH(n0, 100, ",'step':4294967294"),
     4},
    {END(n1, 100, "failure", "failed", ",'step':4294967291") NODE(n1, 99, ",'step':4294967291"), 1},
};

TEST_ROWS(records_are_parted_into_steps_in_any_order, partings)
{
    const struct strings lines = lines_of(row->log);

    ck_assert_uint_eq(summary_of(row->log)->lines.records, lines.count);
    ck_assert_uint_eq(summary_of(row->log)->steps, row->steps);
    ck_assert_uint_eq(summary_of_lines(lines, true, 0)->steps, row->steps);
}

/* The commonest finding's steps, its outcomes, and the steps to review. */
static const char *figures_of(const struct summary *summary)
{
    const struct tally *tally = summary->by[BY_FINDING].items[0];
    struct text text = {.arena = test_arena};

    text_addf(&text, "%" PRIu64, tally->count);
    for (enum step_outcome outcome = 0; outcome < STEP_OUTCOME_COUNT; outcome++)
        for (uint64_t i = 0; i < tally->finding->outcomes[outcome]; i++)
            text_addf(&text, " %s", step_outcome_names[outcome]);
    for (size_t i = 0; i < summary->review.count; i++)
        text_addf(&text, ", review %s", summary->review.items[i]->key);
    return text_string(&text);
}

static const struct {
    const char *log;
    const char *figures;
} endings[] = {
    {LAUNCH(n1, 1, SPARED), "1 unknown"},
    {LAUNCH(n1, 1, SPARED) END(n1, 2, "success", "singletons", ""), "1 singletons, review /app"},
    {LAUNCH(n1, 1, SPARED) END(n1, 2, "cancelled", "unknown", ""), "1 unknown"},
    {LAUNCH(n1, 1, SPARED) END(n1, 2, "success", "singletons", "")
         END(n2, 2, "failure", "failed", ""),
     "1 failed"},
    {LAUNCH(n1, 1, SPARED) END(n1, 2, "success", "unknown", "")
         END(n2, 2, "success", "singletons", ""),
     "1 singletons, review /app"},
    {LAUNCH(n1, 1, SPARED) END(n1, 2, "success", "unknown", "")
         END(n2, 2, "success", "succeeded", ""),
     "1 unknown, review /app"},
    /* The exemption must name what was seen at the launch. */
    {LAUNCH(n1, 1, SPARED)
         END(n1, 2, "success", "succeeded", ",'seen':'while_running','program':'/real'"),
     "1 succeeded, review /app"},
    /* A doubtful finding is in both records. */
    {LAUNCH(n1, 1, FOUND("x", "none", "warn"))
         END(n1, 2, "failure", "failed", FOUND("x", "warn", "")),
     "1 failed"},
    {LAUNCH(n1, 1, FOUND("x", "fix", "")) END(n1, 2, "success", "succeeded", ""), "1"},
    {LAUNCH(n1, 1, FOUND("x", "refuse", "")), "1"},
    {LAUNCH(n1, 1, FOUND("a", "warn", "")) NODE(n2, 1, FOUND("b", "refuse", ""))
         END(n1, 2, "failure", "failed", ""),
     "1"},
    {LAUNCH(n1, 1, SPARED ",'dry_run':true") END(n1, 2, "success", "succeeded", ""), "1"},
    /* Each run of a requeued job has its own outcome. */
    {LAUNCH(n1, 1, SPARED) END(n1, 2, "failure", "failed", "") LAUNCH(n1, 300, SPARED)
         END(n1, 400, "success", "succeeded", ""),
     "2 succeeded failed, review /app"},
    /* An outcome goes to its own node's step, though another with the same ids began since. */
    {LAUNCH(a1, 1, SPARED) LAUNCH(b1, 9000, "") END(a1, 9001, "failure", "failed", ""), "1 failed"},
};

TEST_ROWS(a_step_has_one_outcome, endings)
{
    assert_text(figures_of(summary_of(row->log)), row->figures);
    assert_text(figures_of(summary_of_lines(lines_of(row->log), true, 0)), row->figures);
}

TEST(a_step_counts_once_for_its_user_and_program_and_a_healthy_one_not_at_all)
{
    const struct summary *summary = summary_of(LAUNCH(n1, 1, SPARED) NODE(n2, 1, SPARED) DEATH(
        n2, 2) FIRST_END(n1, 2) LAUNCH(n1, 3, ",'step':1"));

    ck_assert(summary->steps == 2 && summary->steps_with_findings == 1);
    for (enum dimension by = 0; by < DIMENSION_COUNT; by++) {
        ck_assert_uint_eq(summary->by[by].count, by == BY_FINDING || by == BY_NODE ? 2 : 1);
        ck_assert_uint_eq(summary->by[by].items[0]->count, 1);
    }
    ck_assert_uint_eq(summary->by[BY_FINDING].items[0]->finding->withheld[ACTION_REFUSE], 1);
}

TEST(a_warning_that_came_later_was_not_withheld)
{
    const struct summary *summary = summary_of(LAUNCH(n1, 1, FOUND("x", "none", "warn")) END(
        n1, 2, "failure", "failed", FOUND("x", "warn", "")));
    const struct finding_figures *figures = summary->by[BY_FINDING].items[0]->finding;

    ck_assert(figures->taken[ACTION_WARN] == 1 && figures->withheld[ACTION_WARN] == 0);
}

#define HIDDEN(step) LAUNCH(n1, 1, ",'step':" #step ",'seen':'unknown','unseen':'script'")

TEST(what_the_watcher_saw_replaces_what_the_launch_showed)
{
    const struct summary *summary =
        summary_of(HIDDEN(0) END(n1, 2, "failure", "failed",
                                 ",'seen':'while_running','program':'/real'" FOUND("x", "warn", ""))
                       HIDDEN(1) END(n2, 2, "success", "succeeded", ",'step':1") HIDDEN(2)
                           RECORD("step", n1, 1, ",'step':3"));

    ck_assert_uint_eq(summary->coverage[COVERAGE_WHILE_RUNNING], 1);
    ck_assert_uint_eq(summary->coverage[COVERAGE_UNKNOWN], 2);
    ck_assert_uint_eq(summary->coverage[COVERAGE_NOT_RECORDED], 1);
    ck_assert(summary->unknown_reasons.count == 1 && summary->unknown_reasons.items[0]->count == 2);
    assert_text(summary->unknown_reasons.items[0]->key, "script");
    assert_text(summary->by[BY_PROGRAM].items[0]->key, "/real");
}

static const char *const partly_seen[] = {
    NODE(n2, 1, ",'seen':'unknown','error':'timed out'") LAUNCH(n1, 2, ""),
    LAUNCH(n1, 1, ",'seen':'no_mpi'") LAUNCH(n2, 2, "") FIRST_END(n1, 3),
};

TEST_ROWS(a_step_was_seen_if_any_of_its_launch_records_saw_mpi, partly_seen)
{
    ck_assert(summary_of(*row)->steps == 1 &&
              summary_of(*row)->coverage[COVERAGE_BEFORE_LAUNCH] == 1);
}

TEST(coverage_is_of_all_steps_only_if_every_record_says_so)
{
    ck_assert(summary_covers_all_steps(summary_of(LAUNCH(n1, 1, ",'log_steps':'all'"))));
    ck_assert(!summary_covers_all_steps(
        summary_of(LAUNCH(n1, 1, ",'log_steps':'all'") LAUNCH(n1, 2, ",'log_steps':'findings'"))));
    ck_assert(!summary_covers_all_steps(summary_of("")));
}

TEST(a_window_starts_with_its_first_second)
{
    const struct summary *summary = summary_of_lines(
        lines_of(LAUNCH(n1, 99, "") LAUNCH(n1, 100, "") LAUNCH(n1, 101, "")), false, 100);

    ck_assert(summary->lines.records == 2 && summary->lines.earlier == 1 && summary->steps == 2);
}

TEST(every_cut_of_a_record_is_torn)
{
    const char *whole =
        lines_of(LAUNCH(n1, 1, SPARED ",'error':'a\\'}\\\\','x':[{},-1.5e3,true]")).items[0];
    const size_t shortest = strlen("{\"hpccheck\":");
    struct reader *reader = reader_new(test_arena, 0);

    for (size_t length = shortest; length <= strlen(whole); length++)
        reader_add_line(reader, memcpy(arena_alloc(test_arena, length), whole, length), length);
    ck_assert_uint_eq(reader->counts.records, 1);
    ck_assert_uint_eq(reader->counts.unreadable, strlen(whole) - shortest);
}

static const struct {
    const char *log;
    enum dimension by;
    const char *key;
} names[] = {
    {LAUNCH(n1, 1, SPARED ",'user' : '\\u00e9\\/\\ud83d\\ude00\\t\\\\\\''"), BY_USER,
     "\u00e9/\U0001f600\t\\\""},
    {LAUNCH(n1, 1, SPARED ",'user':7"), BY_USER, "(unknown)"},
    {LAUNCH(n1, 1, FOUND("from-a-later-release", "warn", "")), BY_FINDING, "(unknown)"},
    {LAUNCH(n1, 1, FOUND("a\\'} 1\\n", "warn", "")), BY_FINDING, "(unknown)"},
};

TEST_ROWS(names_are_decoded_and_unknown_ids_are_folded, names)
{
    assert_text(summary_of(row->log)->by[row->by].items[0]->key, row->key);
}

TEST(a_store_says_which_limit_was_passed)
{
    struct store *store = store_new(test_arena);

    for (size_t i = 1; i < STORE_MAX_NAMES; i++)
        store_name(store, text_format(test_arena, "%zu", i));
    ck_assert(store_name(store, "7") == 7 && !store->overflow);
    store_name(store, "one more");
    assert_has(store->overflow, "100000 different names");
}

/* 2026-03-10 12:00:00 UTC. New York put its clocks forward two days before. */
#define NOW 1773144000
#define HOUR 3600L

static const struct {
    const char *text;
    /* -1 if the text is wrong. */
    time_t start;
} windows[] = {
    {"90s", NOW - 90},
    {"12h", NOW - 12 * HOUR},
    {"-7d", NOW - 168 * HOUR},
    {"2 weeks ago", NOW - 336 * HOUR},
    {"99999999999999999w", 0},
    {"today", NOW - 8 * HOUR},
    {"yesterday", NOW - 32 * HOUR},
    {"2026-03-10", NOW - 8 * HOUR},
    {"2026-03-07 07:00", NOW - 72 * HOUR},
    {"2026-03-10T12:00:01Z", NOW + 1},
    {"2026-03-10 12:00 UTC", NOW},
    {"@1773144000", NOW},
    {"", -1},
    {"7", -1},
    {"7M", -1},
    {"7d later", -1},
    {"2026-02-30", -1},
    {"26-03-10", -1},
    {"2026-03-10 12:00 CET", -1},
};

TEST_ROWS(a_window_is_read_as_people_write_it, windows)
{
    time_t start = 0;

    setenv("TZ", "EST5EDT,M3.2.0,M11.1.0", 1);
    tzset();
    ck_assert_int_eq(window_start_parse(row->text, NOW, &start) ? start : -1, row->start);
}

static bool exempts(const char *line, const char *program)
{
    struct settings *settings = settings_defaults(test_arena);

    settings_parse(test_arena, settings, "file", line, strlen(line));
    ck_assert(settings->errors.count == 0 && settings->rule_count == 1);
    return policy_select(test_arena, settings, &(struct job_options){0}, &(struct step_identity){0},
                         (struct strings){&program, 1})
               .mode == MODE_OFF;
}

static const char *const odd_names[] = {"a", "a b", "a,*", "[a] #", "\nmode=off", "\xff\u00a0\\'"};

TEST_ROWS(an_exemption_matches_its_program_and_not_the_neighbours, odd_names)
{
    for (size_t times = 1; times <= 400; times *= 400) {
        const char *program = text_format(test_arena, "/apps/%s", repeated(*row, times));
        const char *line = exemption_for(test_arena, quote_brief(test_arena, program, 320));
        ck_assert(exempts(line, program));
        ck_assert(!exempts(line, "/apps/solver") && !exempts(line, "/apps/b"));
    }
}

static const struct {
    const char *head;
    bool is_ours;
} heads[] = {
    {"", true},
    {"n1: ", true},
    {"<13>hpccheck: ", true},
    {"Dec 30 04:00:00 n1 hpccheck[7]: ", true},
    {"n1: 2026-12-30T04:00:00+00:00 n1 hpccheck: ", true},
    {"<13>1 2026-12-30T04:00:00Z n1 hpccheck - - - ", true},
    {"Dec 30 04:00:00 n1 labuser: ", false},
    {"Dec 30 04:00:00 n1 other[7]: hpccheck: ", false},
    {"<13>1 2026-12-30T04:00:00Z n1 other - - - ", false},
};

TEST_ROWS(a_line_under_another_tag_is_skipped, heads)
{
    const char *line = text_format(test_arena, "%s{\"hpccheck\":1,\"findings\":[]}", row->head);
    struct reader *reader = reader_new(test_arena, 0);

    reader_add_line(reader, line, strlen(line));
    ck_assert_uint_eq(reader->counts.records, row->is_ours);
}
