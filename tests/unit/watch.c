#include <signal.h>
#include <sys/wait.h>

#include "scenario.h"
#include "watch/conclusion.h"
#include "watch/evidence.h"
#include "watch/pace.h"

#define SECOND INT64_C(1000000)
#define SHOWN_BY(name)                                                                             \
    {                                                                                              \
        .symptom = SYMPTOM_##name                                                                  \
    }
#define ALONE SHOWN_BY(SINGLETONS)
#define EITHER SHOWN_BY(SINGLETONS_OR_ABORT)
#define CUT_OFF SHOWN_BY(NO_CONNECTION)
#define FAILS SHOWN_BY(FAILURE)

static const struct {
    struct finding finding;
    struct observation seen;
    enum evidence expected;
} observations[] = {
    {ALONE, {CALLER_EXECUTABLE, MPI_NOT_STARTED}, EVIDENCE_AWAITED},
    {EITHER, {CALLER_EXECUTABLE, MPI_NOT_STARTED, FATE_FAILED}, EVIDENCE_AGAINST},
    {ALONE, {CALLER_EXECUTABLE, MPI_ENTERED}, EVIDENCE_AWAITED},
    {ALONE, {CALLER_EXECUTABLE, MPI_STARTED}, EVIDENCE_RAN_ALONE},
    {ALONE, {CALLER_EXECUTABLE, MPI_NOT_STARTED, FATE_FAILED}, EVIDENCE_AGAINST},
    {ALONE, {CALLER_LOADED_CODE, MPI_STARTED, .may_load_pmi = true}, EVIDENCE_AWAITED},
    {ALONE,
     {CALLER_LOADED_CODE, MPI_STARTED, .started_ms = 300, .may_load_pmi = true},
     EVIDENCE_RAN_ALONE},
    {ALONE,
     {CALLER_LOADED_CODE, MPI_STARTED, .may_load_pmi = true, .has_loaded_pmi = true},
     EVIDENCE_AGAINST},
    {EITHER, {CALLER_EXECUTABLE, MPI_STARTED, .started_ms = 100}, EVIDENCE_AWAITED},
    {EITHER, {CALLER_EXECUTABLE, MPI_STARTED, .started_ms = 2000}, EVIDENCE_RAN_ALONE},
    {EITHER, {CALLER_EXECUTABLE, MPI_STARTED, FATE_SUCCEEDED}, EVIDENCE_RAN_ALONE},
    {EITHER, {CALLER_EXECUTABLE, MPI_STARTED, FATE_FAILED}, EVIDENCE_FAILED},
    {FAILS, {CALLER_EXECUTABLE, MPI_NOT_STARTED, FATE_FAILED}, EVIDENCE_FAILED},
    {FAILS, {CALLER_EXECUTABLE, MPI_NOT_STARTED, FATE_SUCCEEDED}, EVIDENCE_AGAINST},
    {FAILS, {CALLER_EXECUTABLE, MPI_STARTED, FATE_FAILED, .started_ms = 10000}, EVIDENCE_AGAINST},
    {FAILS, {CALLER_NONE, MPI_NOT_STARTED, FATE_FAILED}, EVIDENCE_AGAINST},
    {FAILS, {CALLER_LIBRARY, MPI_NOT_STARTED, FATE_FAILED, .watched_ms = 900}, EVIDENCE_AGAINST},
    {FAILS, {CALLER_LIBRARY, MPI_ENTERED, FATE_FAILED, .watched_ms = 900}, EVIDENCE_FAILED},
    {FAILS, {CALLER_IS_LAUNCHER, .watched_ms = 30000}, EVIDENCE_AGAINST},
    /* Before Linux 6.15 the status is seldom known, unless it is the task's own. */
    {FAILS, {CALLER_EXECUTABLE, MPI_ENTERED, FATE_UNKNOWN, .is_task = true}, EVIDENCE_AWAITED},
    {FAILS, {CALLER_EXECUTABLE, MPI_ENTERED, FATE_UNKNOWN}, EVIDENCE_AGAINST},
    {{.symptom = SYMPTOM_FAILURE, .failure_status = 127},
     {CALLER_EXECUTABLE, MPI_NOT_STARTED, FATE_FAILED, .exit_status = 1},
     EVIDENCE_AGAINST},
    {SHOWN_BY(AFTER_START), {CALLER_EXECUTABLE, MPI_STARTED}, EVIDENCE_MPI_STARTED},
    {SHOWN_BY(AFTER_START), {CALLER_EXECUTABLE, MPI_ENTERED, FATE_FAILED}, EVIDENCE_AGAINST},
    {SHOWN_BY(FAULTY_START), {CALLER_EXECUTABLE, MPI_ENTERED, FATE_FAILED}, EVIDENCE_FAILED},
    /* An interpreter may have changed the variables that the finding rests on. */
    {SHOWN_BY(FAULTY_START), {CALLER_LOADED_CODE, MPI_STARTED}, EVIDENCE_AWAITED},
    {{.scope = SCOPE_NODE}, {CALLER_LOADED_CODE, MPI_STARTED}, EVIDENCE_MPI_STARTED},
    {CUT_OFF, {CALLER_EXECUTABLE, MPI_STARTED, .started_ms = 3000}, EVIDENCE_AWAITED},
    {CUT_OFF, {CALLER_EXECUTABLE, MPI_STARTED, .started_ms = 8000}, EVIDENCE_MPI_STARTED},
    {CUT_OFF, {CALLER_EXECUTABLE, MPI_STARTED, FATE_SUCCEEDED}, EVIDENCE_AGAINST},
    {CUT_OFF, {CALLER_EXECUTABLE, MPI_STARTED, FATE_FAILED}, EVIDENCE_FAILED},
    {CUT_OFF, {CALLER_EXECUTABLE, MPI_NOT_STARTED, FATE_FAILED}, EVIDENCE_AGAINST},
    {CUT_OFF,
     {CALLER_EXECUTABLE, MPI_STARTED, .started_ms = 9000, .connections = {true}},
     EVIDENCE_AWAITED},
    {CUT_OFF, {CALLER_EXECUTABLE, MPI_STARTED, .connections = {true, true}}, EVIDENCE_MPI_STARTED},
    {CUT_OFF,
     {CALLER_EXECUTABLE, MPI_STARTED, FATE_FAILED, .connections = {true}},
     EVIDENCE_AGAINST},
};

TEST_ROWS(evidence_follows_what_the_process_has_done, observations)
{
    ck_assert_int_eq(evidence_for(&row->finding, &row->seen), row->expected);
}

static struct suspicion suspicion_of_failure(void)
{
    struct findings out = {.arena = test_arena};
    struct finding *finding = finding_add(&out, ACTION_WARN, "the title");

    finding->action = ACTION_WARN;
    finding->symptom = SYMPTOM_FAILURE;
    finding->found = "the facts";
    finding->result = result_would(&out, "it", "abort");
    finding_cure(&out, finding, "the cure");
    return (struct suspicion){*finding, .seen = {CALLER_EXECUTABLE, .is_task = true}};
}

static const struct {
    int wait_status;
    bool is_borne_out;
} endings[] = {{W_EXITCODE(1, 0), true}, {SIGSEGV, true}, {0, false}, {SIGTERM, false}};

TEST_ROWS(an_open_suspicion_is_settled_by_how_the_task_ended, endings)
{
    const struct suspicion open = suspicion_of_failure();
    struct scenario *scenario = scenario_new("");
    const struct policy *policy = &scenario_inspect(scenario, "", NULL)->policy;
    struct notes notes = {.open.arena = test_arena};

    suspicions_add(&notes.open, &open);

    const struct text bytes = notes_encode(test_arena, &notes);
    ck_assert(!notes_decode(test_arena, bytes.data, bytes.length - 1, &notes));
    ck_assert(notes_decode(test_arena, bytes.data, bytes.length, &notes));

    const struct conclusion conclusion =
        conclusion_of(test_arena, &scenario->step, policy, notes, row->wait_status);
    ck_assert_int_eq(holds(conclusion.message, "the program failed"), row->is_borne_out);
    ck_assert_int_eq(conclusion.record != NULL, row->is_borne_out);
}

static const struct {
    int64_t look_us;
    bool read_processes;
} costs[] = {{50, false}, {150, false}, {5000, false}, {300, true}, {80000, true}};

TEST_ROWS(the_pace_keeps_to_its_cpu_rate_and_stops_after_an_hour, costs)
{
    struct pace pace = pace_start(0);
    struct look look = {.cpu_time = row->look_us, .read_processes = row->read_processes};
    int64_t used = 0;

    for (int64_t wait = 0; wait >= 0; wait = pace_wait(&pace, &look)) {
        look.ended += wait + look.cpu_time;
        ck_assert_int_le(used, 50000 + look.ended * 3 / 2000 + 1);
        used += look.cpu_time;
    }
    ck_assert_int_ge(look.ended, 3600 * SECOND);
    ck_assert_int_le(look.ended, 3700 * SECOND);
}

TEST(the_pace_slows_with_age_and_quickens_on_news)
{
    struct pace pace = pace_start(0);

    ck_assert_int_eq(pace_wait(&pace, &(struct look){0}), 4000);
    ck_assert_int_eq(pace_wait(&pace, &(struct look){10 * SECOND}), SECOND / 10);
    ck_assert_int_eq(pace_wait(&pace, &(struct look){600 * SECOND}), 2 * SECOND);
    ck_assert_int_eq(pace_wait(&pace, &(struct look){602 * SECOND, .found_news = true}), 4000);
}

TEST(the_pace_stays_quick_for_a_while_if_a_suspect_may_start_mpi)
{
    struct pace pace = pace_start(0);

    ck_assert_int_eq(pace_wait(&pace, &(struct look){SECOND, .has_suspect = true}), 15000);
    ck_assert_int_eq(pace_wait(&pace, &(struct look){3 * SECOND, .has_suspect = true}),
                     SECOND / 10);
}
