#include "output/record.h"

#include <time.h>

#include "base/file.h"
#include "base/quote.h"
#include "command/command.h"
#include "output/json.h"
#include "runtime/program.h"
#include "slurm/step.h"

/* These keep a record within the 8 KiB that rsyslog takes by default. */
enum {
    MAX_STRING_BYTES = 320,
    MAX_FINDINGS = 24,
};

const char *const step_outcome_names[STEP_OUTCOME_COUNT] = {[STEP_SUCCEEDED] = "succeeded",
                                                            [STEP_SINGLETONS] = "singletons",
                                                            [STEP_FAILED] = "failed",
                                                            [STEP_UNKNOWN] = "unknown"};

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

static void add_string(struct json record, const char *key, const char *value)
{
    json_add_string(record, key, value ? quote_brief(record.arena, value, MAX_STRING_BYTES) : NULL);
}

static void add_findings(struct json record, const struct findings *findings,
                         enum record_scope scope)
{
    const struct json list = json_add_array(record, "findings");

    for (size_t i = 0, added = 0; i < findings->count && added < MAX_FINDINGS; i++) {
        const struct finding *finding = findings->items[i];
        if (!belongs(finding, scope))
            continue;

        const struct json entry = json_add_object(list, NULL);
        add_string(entry, "id", checks[finding->id]->id);
        add_string(entry, "action", record_action(finding));
        add_string(entry, "withheld", record_withheld(finding));
        added++;
    }
}

static void note_coverage(const struct inspection *inspection, struct logged_program *logged)
{
    logged->seen = SEEN_NO_MPI;
    for (size_t i = 0; i < inspection->program_count && logged->seen != SEEN_BEFORE_LAUNCH; i++) {
        const struct program *program = inspection->programs[i].program;
        if (program_is_serial(program))
            continue;
        logged->seen = program->unknown ? SEEN_UNKNOWN : SEEN_BEFORE_LAUNCH;
        logged->unseen = program->command->unknown_kind;
    }
}

/* "./a.out" means nothing in a log. */
static const char *logged_name(struct arena *arena, const struct program *program)
{
    const char *path = program->command->path;

    if (!path)
        return program_name(program);
    return path[0] == '/' ? path : path_real(arena, path);
}

struct logged_program logged_program_of(struct arena *arena, const struct inspection *inspection,
                                        const struct finding *finding)
{
    const struct strings argv = inspection->step->argv;
    const char *name = argv.count > 0 ? argv.items[0] : NULL;
    struct logged_program logged = {0};

    if (inspection->program_count > 0) {
        const struct program *program =
            inspection->programs[finding ? finding->program : 0].program;
        name = logged_name(arena, program);
        logged.runtime = program_runtime(arena, program);
    }
    logged.path = name ? text_copy(arena, name) : NULL;
    note_coverage(inspection, &logged);
    return logged;
}

static void add_coverage(struct json record, const struct logged_program *program)
{
    static const char *const names[] = {[SEEN_BEFORE_LAUNCH] = "before_launch",
                                        [SEEN_WHILE_RUNNING] = "while_running",
                                        [SEEN_NO_MPI] = "no_mpi",
                                        [SEEN_UNKNOWN] = "unknown"};

    add_string(record, "seen", names[program->seen]);
    add_string(record, "unseen",
               program->seen == SEEN_UNKNOWN ? unknown_slug(program->unseen) : NULL);
}

static void add_step(struct json record, const struct step *step)
{
    const time_t now = time(NULL);

    /* Not a calendar date: that would read the time zone's file. */
    json_add_number(record, "time", now > 0 ? (uint64_t)now : 0);
    json_add_number(record, "job", step->job);
    json_add_number(record, "step", step->id);
    add_string(record, "node", step->node_name);
    add_string(record, "user", step->user);
    json_add_number(record, "uid", step->uid);
    add_string(record, "account", step->account);
    add_string(record, "partition", step->partition);
    add_string(record, "mpi", step->mpi);
    json_add_number(record, "tasks", step->tasks);
    json_add_number(record, "nodes", step->nodes);
}

static const struct finding *first_finding(const struct findings *findings, enum record_scope scope)
{
    for (size_t i = 0; i < findings->count; i++)
        if (belongs(findings->items[i], scope))
            return findings->items[i];
    return NULL;
}

static const char *settings_error_of(const struct settings *settings, enum record_scope scope)
{
    return scope == RECORD_STEP && settings->errors.count > 0 ? settings->errors.items[0] : NULL;
}

static bool logs(const struct policy *policy)
{
    return policy->mode != MODE_OFF && policy->settings->logs;
}

bool record_is_due(const struct inspection *inspection, enum record_scope scope)
{
    const struct policy *policy = &inspection->policy;

    return logs(policy) && (first_finding(&inspection->findings, scope) ||
                            settings_error_of(policy->settings, scope) ||
                            (scope == RECORD_STEP && policy->settings->logs_all_steps));
}

/* The fields that every record starts with. The object is NULL if json-c cannot be loaded. */
static struct json start_record(struct arena *arena, const char *scope, const struct step *step,
                                const struct logged_program *program, const struct policy *policy)
{
    const struct json record = json_start(arena);

    if (!record.object)
        return record;
    /* json-c keeps this order, and readers find a record in a syslog line by its first field. */
    json_add_number(record, "hpccheck", RECORD_FORMAT);
    add_string(record, "scope", scope);
    add_step(record, step);
    add_string(record, "program", program->path);
    add_string(record, "runtime", program->runtime);
    add_string(record, "mode", mode_names[policy->mode]);
    json_add_bool(record, "dry_run", policy->job_options.dry_run);
    add_string(record, "overrides", policy->job_options.text);
    json_add_bool(record, "overrides_ignored", policy->job_options_ignored);
    add_string(record, "log_steps", policy->settings->logs_all_steps ? "all" : "findings");
    return record;
}

const char *record_make(struct arena *arena, const struct inspection *inspection,
                        enum record_scope scope, uint64_t elapsed_us)
{
    const struct policy *policy = &inspection->policy;

    if (!record_is_due(inspection, scope))
        return NULL;

    const struct logged_program program =
        logged_program_of(arena, inspection, first_finding(&inspection->findings, scope));
    const struct json record = start_record(arena, scope == RECORD_STEP ? "step" : "node",
                                            inspection->step, &program, policy);
    if (!record.object)
        return NULL;
    if (scope == RECORD_STEP)
        add_coverage(record, &program);
    add_findings(record, &inspection->findings, scope);
    add_string(record, "error", settings_error_of(policy->settings, scope));
    json_add_number(record, "elapsed_us", elapsed_us);
    return json_line(record);
}

const char *record_of_outcome(struct arena *arena, const struct outcome_record *outcome)
{
    static const char *const endings[] = {[ENDING_SUCCESS] = "success",
                                          [ENDING_FAILURE] = "failure",
                                          [ENDING_CANCELLED] = "cancelled"};

    if (!logs(outcome->policy))
        return NULL;

    const struct json record =
        start_record(arena, "outcome", outcome->step, &outcome->program, outcome->policy);
    if (!record.object)
        return NULL;
    if (outcome->step->node_index == 0)
        add_coverage(record, &outcome->program);
    add_string(record, "ended", endings[outcome->ending]);
    add_string(record, "outcome", step_outcome_names[outcome->outcome]);
    add_findings(record, &outcome->findings, RECORD_STEP);
    add_string(record, "error", NULL);
    json_add_number(record, "elapsed_us", 0);
    return json_line(record);
}
