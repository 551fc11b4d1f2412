#include "base/quote.h"
#include "command/command.h"
#include "output/record.h"
#include "scenario.h"
#include "slurm/step.h"
#include "summary/summary.h"

static const char *record_of(struct scenario *scenario, const char *site, enum record_scope scope)
{
    return record_make(test_arena, scenario_inspect(scenario, site, NULL), scope, 42);
}

static struct summary *summary_of(const char *log)
{
    const struct strings lines = strings_split(test_arena, log, "\n");
    struct reader *reader = reader_new(test_arena, 0);

    for (size_t i = 0; i < lines.count; i++)
        reader_add_line(reader, lines.items[i], strlen(lines.items[i]));
    return summary_make(reader);
}

static const struct {
    const char *scenario;
    const char *site;
    enum record_scope scope;
    /* NULL if there is no record. */
    const char *says;
} records[] = {
    {"mpich", "", RECORD_STEP,
     "\"job\":7,\"step\":1,\"node\":\"n1\",\"user\":\"ada\",\"uid\":1000,"},
    {"mpich", "", RECORD_STEP, "{\"id\":\"pmi-mismatch\",\"action\":\"refuse\""},
    {"mpich", "mode=audit", RECORD_STEP, "\"action\":\"none\",\"withheld\":\"refuse\""},
    {"mpich shm=1G used=1G", "", RECORD_NODE, "\"findings\":[{\"id\":\"shm-space\""},
    {"", "mdoe=warn", RECORD_STEP, "\"error\":\"line: unknown key"},
    {"mpich pmi2", "", RECORD_STEP},
    {"mpich", "", RECORD_NODE},
    {"mpich", "log=off", RECORD_STEP},
    {"mpich", "exempt_users=ada", RECORD_STEP},
};

TEST_ROWS(only_a_finding_or_an_error_is_recorded, records)
{
    const char *record = record_of(scenario_new(row->scenario), row->site, row->scope);

    if (row->says)
        assert_has(record, row->says);
    else
        assert_text(record, NULL);
}

/* Sites keep their logs, so this text must stay both what is written and what can be read. */
#define FORMAT_1_START "{\"hpccheck\":1,\"scope\":\"step\",\"time\":"
#define FORMAT_1_REST                                                                              \
    ",\"job\":7,\"step\":1,\"node\":\"n1\",\"user\":\"a\\\"b\\\\c\",\"uid\":1000,\"account\":"     \
    "null,"                                                                                        \
    "\"partition\":null,\"mpi\":\"pmix\",\"tasks\":4,\"nodes\":2,\"program\":\"/app\","            \
    "\"runtime\":\"MPICH\",\"mode\":\"warn\",\"dry_run\":false,\"overrides\":null,"                \
    "\"overrides_ignored\":false,\"log_steps\":\"findings\",\"seen\":\"before_launch\","           \
    "\"unseen\":null,\"findings\":[{\"id\":\"pmi-mismatch\",\"action\":\"warn\","                  \
    "\"withheld\":\"refuse\"}],\"error\":null,\"elapsed_us\":42}"

TEST(a_record_is_written_and_read_in_format_1)
{
    struct scenario *scenario = scenario_new("mpich");

    scenario->step.user = "a\"b\\c";
    scenario->step.account = scenario->step.partition = NULL;
    scenario->command.path = "/app";
    scenario->mpi.name = "MPICH";

    const char *record = record_of(scenario, "mode=warn", RECORD_STEP);
    ck_assert(text_starts(record, FORMAT_1_START));
    assert_text(strchr(record + strlen(FORMAT_1_START), ','), FORMAT_1_REST);

    const struct summary *summary = summary_of(FORMAT_1_START "1798218000" FORMAT_1_REST);
    ck_assert_uint_eq(summary->lines.records, 1);
    assert_text(summary->by[BY_USER].items[0]->key, "a\"b\\c");
}

static const char *const awkward[] = {
    "\"", "\\", "\n", "\xff", "\xe2\x80\xa8", "\xc3\xa9", "{\"hpccheck\":1}"};

TEST_ROWS(any_bytes_make_one_line_that_syslog_takes_whole, awkward)
{
    struct scenario *scenario = scenario_new("mpich");
    struct step *step = &scenario->step;
    const char *value = repeated(*row, 5000);

    step->user = step->account = step->partition = step->node_name = step->mpi = value;
    scenario->command.path = scenario->mpi.name = value;

    struct inspection *inspection = scenario_inspect(scenario, "", NULL);
    struct settings settings = *inspection->policy.settings;
    strings_add(test_arena, &settings.errors, value);
    inspection->policy.settings = &settings;
    inspection->policy.job_options.text = value;
    inspection->findings.current = CHECK_REGISTRATION_HEADROOM;
    for (size_t i = 0; i < 100; i++)
        finding_add(&inspection->findings, ACTION_REFUSE, "more");

    const char *record = record_make(test_arena, inspection, RECORD_STEP, INT64_MAX);
    ck_assert(text_is(record, quote_visible(test_arena, record)));
    ck_assert_uint_lt(strlen(record), 8000);
    ck_assert(summary_of(record)->lines.records == 1 && summary_of(record)->lines.unreadable == 0);
}

TEST(a_summary_counts_records_among_whatever_else_a_log_holds)
{
    const char *refused = record_of(scenario_new("mpich"), "", RECORD_STEP);
    struct scenario *next = scenario_new("mpich shm=1G used=1G");

    next->step.id++;

    const char *audited = record_of(next, "mode=audit", RECORD_STEP);
    const struct summary *summary = summary_of(text_format(
        test_arena,
        "Dec 25 n1 hpccheck: %s\r\nkernel: x\n%.60s%s\n{\"hpccheck\":2,\"findings\":[]}\n%s%s",
        refused, refused, audited, repeated(" ", READER_MAX_LINE_BYTES), refused));

    ck_assert(summary->lines.records == 2 && summary->lines.unreadable == 2 &&
              summary->lines.other_lines == 2);
    ck_assert(summary->by[BY_FINDING].count == 2 && summary->by[BY_USER].items[0]->count == 2);

    const struct tally *top = summary->by[BY_FINDING].items[0];
    assert_text(top->key, "pmi-mismatch");
    ck_assert(top->finding->taken[ACTION_REFUSE] == 1 &&
              top->finding->withheld[ACTION_REFUSE] == 1);
}
