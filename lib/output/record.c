/* Written without json-c, which srun and slurmstepd would have to load for every step. */
#include "output/record.h"

#include <inttypes.h>
#include <time.h>

#include "base/file.h"
#include "base/quote.h"
#include "policy/settings.h"

/* These keep a record within the 8 KiB that rsyslog takes by default. */
enum {
    MAX_STRING_BYTES = 320,
    MAX_FINDINGS = 24,
};

static bool belongs(const struct finding *finding, enum record_scope scope)
{
    return scope == RECORD_STEP || finding->about_node;
}

const char *record_action(const struct finding *finding)
{
    return finding->action == ACTION_OFF ? "none" : action_names[finding->action];
}

const char *record_withheld(const struct finding *finding)
{
    return finding->proposed > finding->action ? action_names[finding->proposed] : NULL;
}

static const char *json_string(struct arena *arena, const char *value)
{
    return value ? quote_json(arena, value, MAX_STRING_BYTES) : "null";
}

static void add_string(struct text *record, const char *key, const char *value)
{
    text_addf(record, ",\"%s\":%s", key, json_string(record->arena, value));
}

static void add_number(struct text *record, const char *key, uint64_t value)
{
    text_addf(record, ",\"%s\":%" PRIu64, key, value);
}

static void add_bool(struct text *record, const char *key, bool value)
{
    text_addf(record, ",\"%s\":%s", key, value ? "true" : "false");
}

static void add_findings(struct text *record, const struct findings *findings,
                         enum record_scope scope)
{
    text_add(record, ",\"findings\":[");
    for (size_t i = 0, added = 0; i < findings->count && added < MAX_FINDINGS; i++) {
        const struct finding *finding = findings->items[i];
        if (!belongs(finding, scope))
            continue;
        text_addf(record, "%s{\"id\":%s", added++ > 0 ? "," : "",
                  json_string(record->arena, checks[finding->id]->id));
        add_string(record, "action", record_action(finding));
        add_string(record, "withheld", record_withheld(finding));
        text_add(record, "}");
    }
    text_add(record, "]");
}

static void add_program(struct text *record, const struct inspection *inspection,
                        const struct finding *first)
{
    const struct strings argv = inspection->step->argv;
    const struct program *program = inspection->program_count > 0
                                        ? inspection->programs[first ? first->program : 0].program
                                        : NULL;
    const char *name = argv.count > 0 ? argv.items[0] : NULL;

    if (program)
        name = program->name;
    /* "./a.out" means nothing in a log. */
    if (program && program->path)
        name = program->path[0] == '/' ? program->path : path_real(record->arena, program->path);
    add_string(record, "program", name);
    add_string(record, "runtime", program ? program_runtime(record->arena, program) : NULL);
}

static void add_step(struct text *record, const struct step *step)
{
    const time_t now = time(NULL);

    /* Not a calendar date: that would read the time zone's file. */
    add_number(record, "time", now > 0 ? (uint64_t)now : 0);
    add_number(record, "job", step->job);
    add_number(record, "step", step->id);
    add_string(record, "node", step->node_name);
    add_string(record, "user", step->user);
    add_number(record, "uid", step->uid);
    add_string(record, "account", step->account);
    add_string(record, "partition", step->partition);
    add_string(record, "mpi", step->mpi);
    add_number(record, "tasks", step->tasks);
    add_number(record, "nodes", step->nodes);
}

const char *record_make(struct arena *arena, const struct inspection *inspection,
                        enum record_scope scope, uint64_t elapsed_us, const char *error)
{
    const struct policy *policy = &inspection->policy;
    const struct finding *first = NULL;

    for (size_t i = inspection->findings.count; i-- > 0;)
        if (belongs(inspection->findings.items[i], scope))
            first = inspection->findings.items[i];
    if (!error && scope == RECORD_STEP && policy->settings->errors.count > 0)
        error = policy->settings->errors.items[0];
    if ((!first && !error) || policy->mode == MODE_OFF || !policy->settings->logs)
        return NULL;

    struct text record = {.arena = arena};
    text_addf(&record, "{\"hpccheck\":%d", RECORD_FORMAT);
    add_string(&record, "scope", scope == RECORD_STEP ? "step" : "node");
    add_step(&record, inspection->step);
    add_program(&record, inspection, first);
    add_string(&record, "mode", mode_names[policy->mode]);
    add_bool(&record, "dry_run", policy->job_options.dry_run);
    add_string(&record, "overrides", policy->job_options.text);
    add_bool(&record, "overrides_ignored", policy->job_options_ignored);
    add_findings(&record, &inspection->findings, scope);
    add_string(&record, "error", error);
    add_number(&record, "elapsed_us", elapsed_us);
    text_add(&record, "}");
    return text_string(&record);
}
