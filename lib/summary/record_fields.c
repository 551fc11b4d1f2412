#include "summary/record_fields.h"

#include <string.h>

#include "output/record.h"
#include "summary/terms.h"

const char *const coverage_names[COVERAGE_COUNT] = {"before_launch", "while_running", "no_mpi",
                                                    "unknown", "not_recorded"};

/* Slurm's SLURM_PENDING_STEP, and above it NO_VAL: a step that has no id yet. */
#define FIRST_MISSING_ID UINT32_C(0xfffffffd)

#define KEY(text)                                                                                  \
    {                                                                                              \
        text, sizeof(text) - 1                                                                     \
    }
static const struct {
    const char *text;
    size_t length;
} keys[FIELD_COUNT] = {
    [FIELD_FORMAT] = KEY("hpccheck"),    [FIELD_SCOPE] = KEY("scope"),
    [FIELD_TIME] = KEY("time"),          [FIELD_JOB] = KEY("job"),
    [FIELD_STEP] = KEY("step"),          [FIELD_NODE] = KEY("node"),
    [FIELD_USER] = KEY("user"),          [FIELD_UID] = KEY("uid"),
    [FIELD_TASKS] = KEY("tasks"),        [FIELD_NODES] = KEY("nodes"),
    [FIELD_PROGRAM] = KEY("program"),    [FIELD_DRY_RUN] = KEY("dry_run"),
    [FIELD_FINDINGS] = KEY("findings"),  [FIELD_ERROR] = KEY("error"),
    [FIELD_ELAPSED] = KEY("elapsed_us"), [FIELD_LOG_STEPS] = KEY("log_steps"),
    [FIELD_SEEN] = KEY("seen"),          [FIELD_UNSEEN] = KEY("unseen"),
    [FIELD_ENDED] = KEY("ended"),        [FIELD_OUTCOME] = KEY("outcome"),
};

/* FIELD_COUNT if a summary does not read that one. */
static enum record_field field_of(struct scanned key)
{
    enum record_field field = 0;

    while (field < FIELD_COUNT &&
           (key.length != keys[field].length || key.start[0] != keys[field].text[0] ||
            memcmp(key.start, keys[field].text, key.length) != 0))
        field++;
    return field;
}

static uint32_t number_in(struct scanned value, uint32_t otherwise)
{
    uint64_t number = 0;

    return scanned_number(value, UINT32_MAX, &number) ? (uint32_t)number : otherwise;
}

bool record_fields_read(const char *text, size_t length, struct record_fields *fields)
{
    struct scanner members = scan_open(text, length);
    struct scanned key;
    struct scanned value;

    *fields = (struct record_fields){0};
    while (scan_member(&members, &key, &value)) {
        const enum record_field field = field_of(key);
        if (field < FIELD_COUNT)
            fields->of[field] = value;
    }
    return !members.failed && number_in(fields->of[FIELD_FORMAT], 0) == RECORD_FORMAT &&
           fields->of[FIELD_FINDINGS].type == SCANNED_ARRAY;
}

uint32_t record_fields_time(const struct record_fields *fields)
{
    return number_in(fields->of[FIELD_TIME], 0);
}

/* The value's place among the words, or `otherwise`. */
static unsigned word_in(struct scanned value, const char *const *words, unsigned count,
                        unsigned otherwise)
{
    for (unsigned i = 0; i < count && value.type == SCANNED_STRING; i++)
        if (scanned_is(value, words[i]))
            return i;
    return otherwise;
}

static name_id name_in(struct scanned value, struct store *store, char *scratch)
{
    if (value.type != SCANNED_STRING)
        return NO_NAME;
    if (scanned_decode(value, scratch) > STORE_MAX_NAME_BYTES)
        memcpy(scratch + STORE_MAX_NAME_BYTES - strlen("..."), "...", sizeof "...");
    return store_name(store, scratch);
}

/* A later release may have more IDs and reasons than this one. But they become labels of metrics,
 * and anyone can write to syslog, so they must look like ours. */
static name_id slug_in(struct scanned value, struct store *store, char *scratch)
{
    for (size_t i = 0; i < value.length; i++) {
        const char c = value.start[i];
        if ((c < 'a' || c > 'z') && (c < '0' || c > '9') && c != '-' && c != '_')
            return NO_NAME;
    }
    return value.length > 0 ? name_in(value, store, scratch) : NO_NAME;
}

static struct stored_finding finding_in(struct scanned object, struct store *store, char *scratch)
{
    struct scanner members = scan_open(object.start, object.length);
    struct stored_finding finding = {NO_NAME};
    struct scanned key;
    struct scanned value;

    while (object.type == SCANNED_OBJECT && scan_member(&members, &key, &value)) {
        if (scanned_is(key, "id"))
            finding.id = slug_in(value, store, scratch) & 0xffffff;
        else if (scanned_is(key, "action"))
            finding.action = word_in(value, action_names, COUNT_OF(action_names), ACTION_OFF) & 3;
        else if (scanned_is(key, "withheld"))
            finding.withheld = word_in(value, action_names, COUNT_OF(action_names), ACTION_OFF) & 3;
    }
    return finding;
}

static enum record_kind kind_of(const struct record_fields *fields)
{
    if (scanned_is(fields->of[FIELD_SCOPE], "outcome"))
        return KIND_OUTCOME;
    if (!scanned_is(fields->of[FIELD_SCOPE], "node"))
        return KIND_LAUNCH;
    /* Only an inspection before the launch is timed. */
    return number_in(fields->of[FIELD_ELAPSED], 0) > 0 ? KIND_NODE_AT_LAUNCH
                                                       : KIND_NODE_AFTER_DEATH;
}

void record_fields_store(const struct record_fields *fields, struct store *store, char *scratch)
{
    const struct scanned *of = fields->of;
    struct scanner findings = scan_open(of[FIELD_FINDINGS].start, of[FIELD_FINDINGS].length);
    struct scanned finding;
    struct stored_record record = {
        .job = number_in(of[FIELD_JOB], 0),
        .step = number_in(of[FIELD_STEP], FIRST_MISSING_ID),
        .uid = number_in(of[FIELD_UID], UINT32_MAX),
        .time = record_fields_time(fields),
        .tasks = number_in(of[FIELD_TASKS], 0),
        .nodes = number_in(of[FIELD_NODES], 0),
        .node = name_in(of[FIELD_NODE], store, scratch),
        .user = name_in(of[FIELD_USER], store, scratch),
        .unseen = slug_in(of[FIELD_UNSEEN], store, scratch),
        .first_finding = (uint32_t)store->finding_count,
        .kind = kind_of(fields) & 3,
        .coverage =
            word_in(of[FIELD_SEEN], coverage_names, COVERAGE_COUNT, COVERAGE_NOT_RECORDED) & 7,
        .outcome =
            word_in(of[FIELD_OUTCOME], step_outcome_names, STEP_OUTCOME_COUNT, STEP_UNKNOWN) & 3,
        .has_error = of[FIELD_ERROR].type == SCANNED_STRING,
        .is_dry_run = of[FIELD_DRY_RUN].type == SCANNED_TRUE,
        .exited_zero = scanned_is(of[FIELD_ENDED], "success"),
    };

    record.has_step_id = record.job > 0 && record.step < FIRST_MISSING_ID;
    for (; scan_element(&findings, &finding); record.finding_count++)
        store_add_finding(store, finding_in(finding, store, scratch));
    /* No table lists a healthy step's program, and --bcast gives each step a name of its own. */
    if (record.finding_count > 0 || record.has_error || record.coverage == COVERAGE_WHILE_RUNNING)
        record.program = name_in(of[FIELD_PROGRAM], store, scratch);
    store_add_record(store, &record);
}
