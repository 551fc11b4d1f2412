#include "output/planner.h"

#include "base/quote.h"
#include "command/command.h"
#include "output/message.h"
#include "output/record.h"
#include "output/report.h"
#include "program/mpi.h"
#include "program/program.h"
#include "slurm/step.h"

static bool put_fixes(struct arena *arena, const struct inspection *inspection, struct plan *plan)
{
    struct text edits = {.arena = arena};

    for (size_t i = 0; i < inspection->findings.count; i++) {
        const struct finding *finding = inspection->findings.items[i];
        if (finding->action != ACTION_FIX)
            continue;
        plan->raises_soft_memlock |= finding->raises_soft_memlock;
        plan->raises_hard_memlock |= finding->raises_hard_memlock;
        for (size_t j = 0; j < finding->edit_count; j++) {
            const struct edit *edit = &finding->edits[j];
            const char *value =
                edit->is_rank ? strings_join(arena, inspection->step->ranks, ",") : edit->value;
            text_addf(&edits, "%c%s%s%s%s", (int)finding->program + 1, edit->is_rank ? "=" : "",
                      edit->name, value ? "=" : "", value ? value : "");
            text_add_bytes(&edits, "", 1);
        }
    }
    return edits.length == 0 ||
           (plan_put(plan, PLAN_EDITS, edits.data, edits.length) &&
            plan_put(plan, PLAN_PROGRAM_OF, (const char *)inspection->program_of,
                     inspection->step->local_tasks));
}

static bool refuses_own_state(const struct inspection *inspection)
{
    for (size_t i = 0; i < inspection->findings.count; i++)
        if (inspection->findings.items[i]->action == ACTION_REFUSE &&
            inspection->findings.items[i]->scope == SCOPE_NODE)
            return true;
    return false;
}

/* The first node reports in full, the next few what may differ, the rest only a refusal. */
static void add_report(struct text *text, const struct inspection *inspection)
{
    const struct step *step = inspection->step;
    struct strings refusals = {0};

    if (step->node_index >= REPORTING_NODES && !refuses_own_state(inspection))
        return;
    text_addf(text, "hpccheck: report for step %" PRIu32 ".%" PRIu32 " on %s%s\n", step->job,
              step->id, quote_visible(text->arena, step->node_name ? step->node_name : "this node"),
              inspection->policy.job_options.dry_run ? " (dry run: nothing is started or changed)"
                                                     : "");
    if (step->leads) {
        report_inspection(text, inspection);
        return;
    }
    if (step->node_index < REPORTING_NODES)
        report_node(text, inspection->node, &step->memlock);
    for (size_t i = 0; i < inspection->findings.count; i++)
        if (inspection->findings.items[i]->action == ACTION_REFUSE)
            strings_add(text->arena, &refusals, checks[inspection->findings.items[i]->id]->id);
    if (refusals.count > 0)
        report_line(text, "refuses", "%s", strings_join(text->arena, refusals, ", "));
}

static const char *messages_of(struct arena *arena, const struct inspection *inspection)
{
    const struct step *step = inspection->step;
    const struct job_options *job_options = &inspection->policy.job_options;
    struct text text = {.arena = arena};

    if (step->node_index == 0)
        text_add(&text, messages_about_policy(arena, &inspection->policy));
    text_add(&text, messages_of_findings(arena, inspection));
    /* In a dry run the nodes do not settle which of them prints. */
    if (job_options->dry_run &&
        (step->leads || (step->node_index < REPORTING_NODES && refuses_own_state(inspection))))
        text_add(&text, messages_of_refusal(arena, inspection));
    if (job_options->report)
        add_report(&text, inspection);
    return text_string(&text);
}

static bool is_parallel(const struct inspection *inspection)
{
    for (size_t i = 0; i < inspection->program_count; i++) {
        const struct program *program = inspection->programs[i].program;
        if (!program->unknown && !program_is_serial(program) && !program->mpi->doubt)
            return true;
    }
    return false;
}

static bool has_wrapper(const struct inspection *inspection)
{
    for (size_t i = 0; i < inspection->program_count; i++) {
        const struct program *program = inspection->programs[i].program;
        if (program->command->wrappers.count > 0 ||
            (program->unknown && program->command->unknown_kind != UNKNOWN_UNREADABLE &&
             program->command->unknown_kind != UNKNOWN_RUNTIME))
            return true;
    }
    return inspection->policy.job_options.real_program;
}

static bool uses_pmi_socket(const struct inspection *inspection)
{
    const struct step *step = inspection->step;
    const bool was_chosen = step->origin == ORIGIN_FLAG || step->origin == ORIGIN_VARIABLE;

    for (size_t i = 0; i < inspection->program_count; i++) {
        const struct program *program = inspection->programs[i].program;
        if (inspection->programs[i].local_tasks == 0)
            continue;
        if (!program_starts_mpi(program) || (program->mpi->doubt && !was_chosen))
            return false;

        /* Slurm's PMI-1 library works under any type, since it talks to srun instead. */
        const struct mpi *mpi = program->mpi;
        const unsigned fits = mpi->client.fits & (PMI_BIT(PMI_PMI2) | PMI_BIT(PMI_NONE));
        if (mpi->runtime->pmi_library_variable
                ? mpi->pmi_loader.named != LIBRARY_UNSET && mpi->pmi_loader.named != LIBRARY_PMI2
                : fits != PMI_BIT(PMI_PMI2))
            return false;
    }
    return step->pmi == PMI_PMI2;
}

static const char *missing_command(const struct inspection *inspection)
{
    for (size_t i = 0; i < inspection->program_count; i++) {
        const struct command *command = inspection->programs[i].program->command;
        if (inspection->programs[i].local_tasks > 0 && command->unknown_kind == UNKNOWN_NOT_FOUND)
            return command->name;
    }
    return NULL;
}

bool plan_make(struct arena *arena, const struct inspection *inspection, uint64_t elapsed_us,
               struct plan *plan)
{
    const struct step *step = inspection->step;
    const struct job_options *job_options = &inspection->policy.job_options;
    const enum record_scope scope = step->leads ? RECORD_STEP : RECORD_NODE;
    const bool may_announce_late = inspection->refused && !step->leads && !job_options->dry_run &&
                                   !refuses_own_state(inspection);
    /* Beside a refusal between nodes, probes would only delay the first node's message. */
    const bool has_time = !inspection->refused || job_options->dry_run || step->nodes == 1;

    plan_start(plan);
    plan->refuses = inspection->refused;
    plan->dry_run = job_options->dry_run;
    plan->probes = job_options->report && step->node_index < REPORTING_NODES && has_time;
    plan->is_parallel = is_parallel(inspection);
    plan->has_wrapper = has_wrapper(inspection);
    plan->uses_pmi_socket = uses_pmi_socket(inspection);
    plan->mode = inspection->policy.mode;
    return plan_put_string(plan, PLAN_MESSAGES, messages_of(arena, inspection)) &&
           plan_put_string(plan, PLAN_REFUSAL, messages_of_refusal(arena, inspection)) &&
           plan_put_string(plan, PLAN_RECORD, record_make(arena, inspection, scope, elapsed_us)) &&
           (!may_announce_late ||
            plan_put_string(plan, PLAN_ANNOUNCERS_RECORD,
                            record_make(arena, inspection, RECORD_STEP, elapsed_us))) &&
           plan_put_string(plan, PLAN_MISSING_COMMAND, missing_command(inspection)) &&
           put_fixes(arena, inspection, plan);
}
