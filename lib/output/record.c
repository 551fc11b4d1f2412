#include "output/record.h"

#include "base/file.h"
#include "command/command.h"
#include "program/program.h"
#include "slurm/step.h"

/* This keeps a record within the 8 KiB that rsyslog takes by default. */
enum {
    MAX_FINDINGS = 24
};

const char *const step_outcome_names[STEP_OUTCOME_COUNT] = {[STEP_SUCCEEDED] = "succeeded",
                                                            [STEP_SINGLETONS] = "singletons",
                                                            [STEP_FAILED] = "failed",
                                                            [STEP_UNKNOWN] = "unknown"};

/* A later node cannot know whether the first has found the same. But its refusal is logged only if
 * it is the one to announce that, and a quiet fix is not worth a record from every node. */
static bool belongs(const struct finding *finding, enum record_scope scope)
{
    return scope != RECORD_NODE || finding->scope == SCOPE_NODE ||
           (finding->action != ACTION_REFUSE && finding->speaks != SPEAKS_NEVER);
}

const char *record_action(const struct finding *finding)
{
    return finding->action == ACTION_OFF ? "none" : action_names[finding->action];
}

const char *record_withheld(const struct finding *finding)
{
    return finding->proposed > finding->action ? action_names[finding->proposed] : NULL;
}

static const char *findings_text(struct arena *arena, const struct findings *findings,
                                 enum record_scope scope)
{
    struct strings entries = {0};

    for (size_t i = 0; i < findings->count && entries.count < MAX_FINDINGS; i++) {
        const struct finding *finding = findings->items[i];
        struct text entry = {.arena = arena};
        text_addf(&entry, "{\"id\":\"%s\"", checks[finding->id]->id);
        record_add_string(&entry, "action", record_action(finding));
        record_add_string(&entry, "withheld", record_withheld(finding));
        text_add(&entry, "}");
        if (belongs(finding, scope))
            strings_add(arena, &entries, entry.data);
    }
    return strings_join(arena, entries, ",");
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

static void add_coverage(struct text *record, const struct logged_program *program)
{
    static const char *const names[] = {[SEEN_BEFORE_LAUNCH] = "before_launch",
                                        [SEEN_WHILE_RUNNING] = "while_running",
                                        [SEEN_NO_MPI] = "no_mpi",
                                        [SEEN_UNKNOWN] = "unknown"};

    record_add_string(record, "seen", names[program->seen]);
    record_add_string(record, "unseen",
                      program->seen == SEEN_UNKNOWN ? unknown_slug(program->unseen) : NULL);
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

static struct text start_record(struct arena *arena, const char *scope, const struct step *step,
                                const struct logged_program *program, const struct policy *policy)
{
    struct text record =
        record_start(arena, &(struct record_head){scope, step_identity_of(step), step->mpi,
                                                  program->path, program->runtime, policy});

    if (step->held_cpus > 0) {
        record_add_number(&record, "cpus", step->held_cpus);
        record_add_number(&record, "run_seconds", step->run_seconds);
    }
    return record;
}

const char *record_make(struct arena *arena, const struct inspection *inspection,
                        enum record_scope scope, uint64_t elapsed_us)
{
    const struct policy *policy = &inspection->policy;
    const struct finding *first = first_finding(&inspection->findings, scope);
    const char *error = settings_error_of(policy->settings, scope);

    if (!logs(policy) ||
        !(first || error || (scope == RECORD_STEP && policy->settings->logs_all_steps)))
        return NULL;

    const struct logged_program program = logged_program_of(arena, inspection, first);
    struct text record = start_record(arena, scope == RECORD_STEP ? "step" : "node",
                                      inspection->step, &program, policy);
    if (scope == RECORD_STEP)
        add_coverage(&record, &program);
    return record_finish(&record, findings_text(arena, &inspection->findings, scope), error,
                         elapsed_us);
}

const char *record_of_outcome(struct arena *arena, const struct outcome_record *outcome)
{
    static const char *const endings[] = {[ENDING_SUCCESS] = "success",
                                          [ENDING_FAILURE] = "failure",
                                          [ENDING_CANCELLED] = "cancelled"};

    if (!logs(outcome->policy))
        return NULL;

    struct text record =
        start_record(arena, "outcome", outcome->step, &outcome->program, outcome->policy);
    if (outcome->step->node_index == 0)
        add_coverage(&record, &outcome->program);
    record_add_string(&record, "ended", endings[outcome->ending]);
    record_add_string(&record, "outcome", step_outcome_names[outcome->outcome]);
    return record_finish(&record, findings_text(arena, &outcome->findings, RECORD_STEP), NULL, 0);
}
