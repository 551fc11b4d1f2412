#include "summary/record_fields.h"

#include <json_object.h>
#include <stdio.h>
#include <string.h>

#include "output/record.h"
#include "slurm/identity.h"
#include "summary/terms.h"

const char *const coverage_names[COVERAGE_COUNT] = {"before_launch", "while_running", "no_mpi",
                                                    "unknown", "not_recorded"};

/* NULL if it is missing, or of another type. */
static struct json_object *field(struct json_object *record, const char *key, enum json_type type)
{
    struct json_object *value = NULL;

    json_object_object_get_ex(record, key, &value);
    return json_object_is_type(value, type) ? value : NULL;
}

const char *record_string(struct json_object *record, const char *key)
{
    return json_object_get_string(field(record, key, json_type_string));
}

uint32_t record_number(struct json_object *record, const char *key, uint32_t otherwise)
{
    const struct json_object *value = field(record, key, json_type_int);
    const int64_t number = value ? json_object_get_int64(value) : -1;

    return number >= 0 && number <= UINT32_MAX ? (uint32_t)number : otherwise;
}

bool record_is_readable(struct json_object *record)
{
    return record_number(record, "hpccheck", 0) == RECORD_FORMAT &&
           field(record, "findings", json_type_array);
}

/* The word's place among the words, or `otherwise`. */
static unsigned place_of(const char *word, const char *const *words, unsigned count,
                         unsigned otherwise)
{
    for (unsigned i = 0; i < count; i++)
        if (text_is(word, words[i]))
            return i;
    return otherwise;
}

static name_id name_of(struct store *store, const char *name)
{
    char cut[STORE_MAX_NAME_BYTES + 1];

    if (!name || strlen(name) <= STORE_MAX_NAME_BYTES)
        return name ? store_name(store, name) : NO_NAME;
    (void)snprintf(cut, sizeof cut, "%.*s...", (int)(sizeof cut - sizeof "..."), name);
    return store_name(store, cut);
}

/* IDs and reasons become labels of metrics, and anyone can write to syslog. So all that this
 * release does not know share one name. */
static name_id id_of(struct store *store, const char *id)
{
    for (enum check_id known = 0; known < CHECK_COUNT; known++)
        if (text_is(id, checks[known]->id))
            return store_name(store, id);
    return NO_NAME;
}

static name_id reason_of(struct store *store, const char *reason)
{
    bool is_known = text_is(reason, "internal");

    for (enum unknown_kind kind = UNKNOWN_SCRIPT; kind <= UNKNOWN_LIMIT; kind++)
        is_known |= text_is(reason, unknown_slug(kind));
    return is_known ? store_name(store, reason) : NO_NAME;
}

static unsigned action_in(struct json_object *finding, const char *key)
{
    return place_of(record_string(finding, key), action_names, COUNT_OF(action_names), ACTION_OFF);
}

static enum record_kind kind_of(struct json_object *record)
{
    const char *scope = record_string(record, "scope");

    if (!text_is(scope, "node"))
        return text_is(scope, "outcome") ? KIND_OUTCOME : KIND_LAUNCH;
    /* Only an inspection before the launch is timed. */
    return record_number(record, "elapsed_us", 0) > 0 ? KIND_NODE_AT_LAUNCH : KIND_NODE_AFTER_DEATH;
}

void record_store(struct json_object *record, struct store *store)
{
    struct json_object *findings = field(record, "findings", json_type_array);
    struct stored_record stored = {
        .job = record_number(record, "job", 0),
        .step = record_number(record, "step", PENDING_STEP),
        .uid = record_number(record, "uid", UINT32_MAX),
        .time = record_number(record, "time", 0),
        .tasks = record_number(record, "tasks", 0),
        .nodes = record_number(record, "nodes", 0),
        .cpu_seconds = (float)record_number(record, "cpus", 0) *
                       (float)record_number(record, "run_seconds", 0),
        .node = name_of(store, record_string(record, "node")),
        .user = name_of(store, record_string(record, "user")),
        .unseen = reason_of(store, record_string(record, "unseen")),
        .first_finding = (uint32_t)store->finding_count,
        .kind = kind_of(record) & 3,
        .coverage = place_of(record_string(record, "seen"), coverage_names, COVERAGE_COUNT,
                             COVERAGE_NOT_RECORDED) &
                    7,
        .outcome = place_of(record_string(record, "outcome"), step_outcome_names,
                            STEP_OUTCOME_COUNT, STEP_UNKNOWN) &
                   3,
        .has_error = record_string(record, "error"),
        .is_dry_run = json_object_get_boolean(field(record, "dry_run", json_type_boolean)),
        .exited_zero = text_is(record_string(record, "ended"), "success"),
    };

    stored.has_step_id = stored.job > 0 && stored.step < PENDING_STEP;
    for (size_t i = 0; i < json_object_array_length(findings); i++, stored.finding_count++) {
        struct json_object *finding = json_object_array_get_idx(findings, i);
        store_add_finding(
            store, (struct stored_finding){id_of(store, record_string(finding, "id")) & 0xffffff,
                                           action_in(finding, "action") & 3,
                                           action_in(finding, "withheld") & 3});
    }
    /* No table lists a healthy step's program, and --bcast gives each step a name of its own. */
    if (stored.finding_count > 0 || stored.has_error || stored.coverage == COVERAGE_WHILE_RUNNING)
        stored.program = name_of(store, record_string(record, "program"));
    store_add_record(store, &stored);
}
