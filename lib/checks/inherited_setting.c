
#include <string.h>

#include "rules/srun.h"

#include "base/env.h"
#include "program/files.h"
#include "program/load_failure.h"
#include "program/program.h"
#include "rules/cure.h"
#include "rules/load.h"
#include "rules/printed.h"

static void blame_export(struct findings *out, struct finding *finding, struct step_export export,
                         const struct srunline *line, const char *lost)
{
    finding->found = say(
        out, "srun inherits %s=%s%s, and so does not pass on %s", export.variable, export.value,
        text_is(export.variable, "SLURM_EXPORT_ENV") ? ", as sbatch --export sets it" : "", lost);
    finding_cure(out, finding, say(out, "export %s=ALL", export.variable));
    if (line)
        finding_cure_if(out, finding, "for this step alone",
                        cure_srun_option(out, line, "--export", "ALL"));
}

static const char *lost_library_path(struct findings *out, const struct load_failure *failure)
{
    return failure->difference
               ? say(out, "the LD_LIBRARY_PATH that leads to %s", failure->difference)
               : "LD_LIBRARY_PATH";
}

static void check_inherited_setting(const struct facts *facts, struct findings *out)
{
    if (load_fails_by_inherited_export(facts))
        blame_export(out, load_finding_add(facts, out), facts->step->export, &facts->step->line,
                     lost_library_path(out, facts->program->files->failure));
}

static void blame_export_afterwards(const struct facts *facts, struct findings *out,
                                    const char *title, const char *lost)
{
    struct finding *finding = finding_add(out, ACTION_WARN, "%s", title);

    blame_export(out, finding, facts->step->export,
                 facts->srun->is_unheard ? NULL : &facts->step->line, lost);
    finding->result =
        result_is(out, facts->srun->is_unheard
                           ? "the launcher loses its daemons, and may blame the network"
                           : say(out, "the step ended with status %u", facts->srun->status));
}

/* NULL if the tasks got both, or srun had neither. */
static const char *lost_paths(const struct facts *facts, struct findings *out)
{
    static const char *const names[] = {"PATH", "LD_LIBRARY_PATH"};
    const struct strings given =
        step_export_apply(out->arena, facts->step->export, facts->step->env);
    struct strings lost = {0};

    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (env_value(facts->step->env, names[i]) && !env_get(given, names[i]))
            strings_add(out->arena, &lost, names[i]);
    return lost.count > 0 ? strings_join(out->arena, lost, " or ") : NULL;
}

void check_inherited_export(const struct facts *facts, struct findings *out)
{
    const struct program *program = facts->program;
    const struct load_failure *failure = program->files->failure;
    const char *lost = lost_paths(facts, out);

    if (!lost)
        return;
    if (program->files->on_srun_path) {
        blame_export_afterwards(
            facts, out,
            say(out, "%s is on srun's PATH, but the tasks did not find it", program_name(program)),
            say(out, "the PATH that leads to %s", program->files->on_srun_path));
    } else if (failure) {
        /* The nodes have spoken of any other fault. */
        if (facts->srun->is_unheard && failure->cure == PATH_CURE_SRUNS)
            blame_export_afterwards(facts, out, load_fault_text(out->arena, &failure->fault),
                                    lost_library_path(out, failure));
    } else if (facts->srun->status == STATUS_NOT_FOUND &&
               (program->command->unknown_kind == UNKNOWN_SCRIPT ||
                program->command->unknown_kind == UNKNOWN_INTERPRETER)) {
        blame_export_afterwards(
            facts, out, say(out, "%s did not find a command or a library", program_name(program)),
            lost);
        out->items[out->count - 1]->doubt = "what it missed may not be on srun's paths either";
    }
}

/* The catalogue blames the variable. */
static void explain_typed_binding(const struct facts *facts, struct findings *out)
{
    const struct printed_line *line = printed_line_of(facts, out);
    const struct srun_option *typed = srunline_option(&facts->step->line, "--cpu-bind");

    if (!line || !typed || !strcasestr(line->phrase, "cpu bind"))
        return;

    struct finding *finding = printed_finding_add(line, out);
    finding->title =
        say(out, "%s names CPUs that the step does not have on every node", typed->typed);
    finding_cure(out, finding, cure_srun_option(out, &facts->step->line, "--cpu-bind", "cores"));
}

const struct check inherited_setting_check = {
    .id = "inherited-setting",
    .run = check_inherited_setting,
    .after_output = explain_typed_binding,
    .in_srun = check_inherited_setting_of_srun,
    .any_program = true,
    .summary = "A setting that srun inherited breaks this step.",
    .when =
        "Slurm describes a job or step in SLURM_ variables, and srun reads many of them as "
        "options. That can go wrong in three ways. In the first, srun inherits --export=NONE from "
        "sbatch, and so does not pass on the PATH or LD_LIBRARY_PATH that the program needs.\n"
        "In the second, this job was submitted from another job or step, and srun fails on the CPU "
        "binding, distribution, task count, memory or GPUs that it inherited from there. Or srun "
        "fails because two variables of its own job conflict, or because it asks for more CPUs "
        "than that job has.\n"
        "In the third, srun runs inside a step, and waits for the resources that this very step "
        "holds. That also happens to the srun that is run to serve MPI_Comm_spawn.",
    .action =
        "If the program cannot load a library without the lost LD_LIBRARY_PATH, hpccheck refuses "
        "the step. It only warns if the step's other tasks may still work. If a task prolog, a "
        "later SPANK plugin or a wrapper may still supply the library, it warns only after the "
        "task has failed.\n"
        "In all other cases srun itself prints a warning, after it has failed, or after it has "
        "waited for a second while no other step of the job runs.",
    .cure = "For a lost path, export SLURM_EXPORT_ENV=ALL in the batch script. For inherited or "
            "conflicting variables, unset those that the message names, or give srun the option "
            "that it shows. For a job that is too small, ask sbatch or salloc for more. Give an "
            "srun inside a step --overlap. For MPI_Comm_spawn, export "
            "SLURM_OVERLAP=1.",
    .evidence = "This was tested with real Slurm.",
};
