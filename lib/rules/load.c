#include "rules/load.h"

#include "program/files.h"
#include "program/load_failure.h"
#include "program/program.h"
#include "rules/farm.h"
#include "rules/site.h"
#include "slurm/cluster.h"
#include "slurm/srun_trouble.h"
#include "slurm/step.h"

enum {
    STATUS_NO_VERSION = 1
};

bool load_fails_by_inherited_export(const struct facts *facts)
{
    const struct load_failure *failure = facts->program->files->failure;

    return failure && failure->cure == PATH_CURE_SRUNS && facts->step->export.variable &&
           facts->step->export.is_limited &&
           !command_overrides(facts->program->command, "LD_LIBRARY_PATH");
}

static uint8_t status_of_missing_file(const struct program *program)
{
    return program->command->wrappers.count == 0 ? STATUS_NO_FILE : STATUS_NOT_FOUND;
}

static uint8_t status_of(const struct program *program, enum fault_kind kind)
{
    if (kind == FAULT_NO_VERSION)
        return STATUS_NO_VERSION;
    return kind == FAULT_NO_INTERPRETER ? status_of_missing_file(program) : STATUS_NOT_FOUND;
}

/* What runs between this check and the program. */
static const char *later_doubt(const struct facts *facts, struct findings *out)
{
    const char *later = facts->step->task_prolog ? "your --task-prolog runs after this check"
                                                 : site_may_change_variables(facts, out);

    if (later)
        return say(out, "%s, and may change the library path", later);
    return facts->cluster && facts->cluster->configured
               ? NULL
               : "slurm.conf was not read, and a TaskProlog may change the library path";
}

/* A refusal ends the step on every node, and another node may well have the library. */
static bool others_may_work(const struct facts *facts, struct findings *out)
{
    if (facts->local_tasks == facts->step->tasks)
        return false;
    if (!facts->program->files->failure->starts_mpi || facts->serial_peer)
        return true;

    const enum intent intent = farm_intent(facts, out);
    return intent != INTENT_ONE_JOB && intent != INTENT_PROBABLY_ONE_JOB;
}

struct finding *load_finding_add(const struct facts *facts, struct findings *out)
{
    const struct load_failure *failure = facts->program->files->failure;
    const enum fault_kind kind = failure->fault.kind;
    const char *doubt = failure->doubt ? failure->doubt : later_doubt(facts, out);
    struct finding *finding = finding_add(out, ACTION_REFUSE, "on %s, %s", facts_node_name(facts),
                                          load_fault_text(out->arena, &failure->fault));

    finding->scope = SCOPE_NODE;
    finding->symptom = SYMPTOM_FAILURE;
    finding->failure_status = status_of(facts->program, kind);
    finding->result = result_is(out, say(out, "%s stops before it begins, with status %d",
                                         program_name(facts->program), finding->failure_status));
    if (doubt)
        finding->speaks = SPEAKS_ON_EVIDENCE;
    finding_doubt(finding, doubt);
    if (!doubt && others_may_work(facts, out))
        finding_doubt(finding, "the step goes on, since its other tasks may not need these");
    return finding;
}
