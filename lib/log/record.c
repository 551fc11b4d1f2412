#include "log/record.h"

#include <time.h>

#include "base/file.h"
#include "base/json.h"
#include "site/settings.h"

/* These keep a record within the 8 KiB that rsyslog takes by default. */
enum {
    MAX_STRING_BYTES = 320,
    MAX_FINDINGS = 24,
};

static bool belongs(const struct finding *finding, enum record_scope scope)
{
    return scope == RECORD_STEP || finding->about_node;
}

struct json record_add_finding(struct json list, const struct finding *finding)
{
    const struct json entry = json_add_object(list, NULL);

    json_add_string(entry, "id", checks[finding->id].id);
    json_add_string(entry, "action",
                    finding->action == ACTION_OFF ? "none" : action_names[finding->action]);
    json_add_string(entry, "withheld",
                    finding->proposed > finding->action ? action_names[finding->proposed] : NULL);
    return entry;
}

static void add_findings(struct json record, const struct findings *findings,
                         enum record_scope scope)
{
    const struct json list = json_add_array(record, "findings");

    for (size_t i = 0, added = 0; i < findings->count && added < MAX_FINDINGS; i++) {
        const struct finding *finding = findings->items[i];
        if (!belongs(finding, scope))
            continue;
        record_add_finding(list, finding);
        added++;
    }
}

static void add_program(struct json record, const struct inspection *inspection,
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
        name = program->path[0] == '/' ? program->path : path_real(record.arena, program->path);
    json_add_string(record, "program", name);
    json_add_string(record, "runtime", program ? program_runtime(record.arena, program) : NULL);
}

static void add_step(struct json record, const struct step *step)
{
    const time_t now = time(NULL);

    /* Not a calendar date: that would read the time zone's file. */
    json_add_number(record, "time", now > 0 ? (uint64_t)now : 0);
    json_add_number(record, "job", step->job);
    json_add_number(record, "step", step->id);
    json_add_string(record, "node", step->node_name);
    json_add_string(record, "user", step->user);
    json_add_number(record, "uid", step->uid);
    json_add_string(record, "account", step->account);
    json_add_string(record, "partition", step->partition);
    json_add_string(record, "mpi", step->mpi);
    json_add_number(record, "tasks", step->tasks);
    json_add_number(record, "nodes", step->nodes);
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

    const struct json record = json_start(arena, MAX_STRING_BYTES);
    json_add_number(record, "hpccheck", RECORD_FORMAT);
    json_add_string(record, "scope", scope == RECORD_STEP ? "step" : "node");
    add_step(record, inspection->step);
    add_program(record, inspection, first);
    json_add_string(record, "mode", mode_names[policy->mode]);
    json_add_bool(record, "dry_run", policy->words.dry_run);
    json_add_string(record, "overrides", policy->words.text);
    json_add_bool(record, "overrides_ignored", policy->words_ignored);
    add_findings(record, &inspection->findings, scope);
    json_add_string(record, "error", error);
    json_add_number(record, "elapsed_us", elapsed_us);
    return json_text(record, false);
}
