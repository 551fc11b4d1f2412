#include "wire/record_text.h"

#include <inttypes.h>
#include <time.h>

#include "base/quote.h"

/* This keeps a record within the 8 KiB that rsyslog takes by default. */
enum {
    MAX_STRING_BYTES = 320
};

void record_add_string(struct text *record, const char *key, const char *value)
{
    text_addf(record, ",\"%s\":%s", key,
              value ? quote_json(record->arena, value, MAX_STRING_BYTES) : "null");
}

void record_add_number(struct text *record, const char *key, uint64_t value)
{
    text_addf(record, ",\"%s\":%" PRIu64, key, value);
}

static void add_bool(struct text *record, const char *key, bool value)
{
    text_addf(record, ",\"%s\":%s", key, value ? "true" : "false");
}

struct text record_start(struct arena *arena, const struct record_head *head)
{
    const struct step_identity *step = &head->step;
    const struct policy *policy = head->policy;
    struct text record = {.arena = arena};

    /* Readers find a record in a syslog line by its first field. */
    text_addf(&record, "{\"hpccheck\":%d", RECORD_FORMAT);
    record_add_string(&record, "scope", head->scope);
    /* Not a calendar date: that would read the time zone's file. */
    record_add_number(&record, "time", (uint64_t)time(NULL));
    record_add_number(&record, "job", step->job);
    record_add_number(&record, "step", step->id);
    record_add_string(&record, "node", step->node_name);
    record_add_string(&record, "user", step->user);
    record_add_number(&record, "uid", step->uid);
    record_add_string(&record, "account", step->account);
    record_add_string(&record, "partition", step->partition);
    record_add_string(&record, "mpi", head->mpi);
    record_add_number(&record, "tasks", step->tasks);
    record_add_number(&record, "nodes", step->nodes);
    record_add_string(&record, "program", head->program);
    record_add_string(&record, "runtime", head->runtime);
    record_add_string(&record, "mode", mode_names[policy->mode]);
    add_bool(&record, "dry_run", policy->job_options.dry_run);
    record_add_string(&record, "overrides", policy->job_options.text);
    add_bool(&record, "overrides_ignored", policy->job_options_ignored);
    record_add_string(&record, "log_steps", policy->settings->logs_all_steps ? "all" : "findings");
    return record;
}

const char *record_finish(struct text *record, const char *findings, const char *error,
                          uint64_t elapsed_us)
{
    text_addf(record, ",\"findings\":[%s]", findings);
    record_add_string(record, "error", error);
    record_add_number(record, "elapsed_us", elapsed_us);
    text_add(record, "}");
    return text_string(record);
}
