/* hpccheck choose-pmi: for the cli_filter. Prints a PMI type only if the default will not do. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/env.h"
#include "base/number.h"
#include "base/quote.h"
#include "check_step.h"
#include "command/command.h"
#include "inspect/farm_signs.h"
#include "placement.h"
#include "prediction.h"
#include "program/program.h"
#include "slurm/cluster.h"
#include "slurm/step.h"

static const unsigned candidates[] = {PMI_BIT(PMI_PMI2), PMI_BIT(PMI_PMIX)};

/* From best to worst. */
enum fit {
    FIT_AS_IT_IS,
    FIT_WITH_A_FIX,
    FIT_NOT,
};

struct trial {
    struct arena *arena;
    struct installation installation;
    struct check_line line;
    struct job_options job_options;
    struct placement placement;
    /* As it was typed. */
    struct step step;
};

static const struct inspection *try_type(const struct trial *trial, const char *type)
{
    struct step *step = arena_alloc(trial->arena, sizeof *step);

    *step = trial->step;
    prediction_set_mpi(trial->arena, step, type);
    step->origin = ORIGIN_NOT_CHOSEN;
    step->partition = trial->placement.partition;
    step->account = trial->placement.account;
    return prediction_inspect(trial->arena, trial->installation.settings, &trial->job_options,
                              step);
}

static enum fit fit_of(const struct inspection *inspection)
{
    enum fit fit = FIT_AS_IT_IS;

    for (size_t i = 0; i < inspection->findings.count; i++) {
        const struct finding *finding = inspection->findings.items[i];
        /* Choosing a type is a fix, so it is not done for a finding that may not be fixed. */
        if (!checks[finding->id]->depends_on_pmi_type || finding->speaks == SPEAKS_ON_EVIDENCE ||
            !policy_fixes(&inspection->policy, finding->id))
            continue;
        if (finding->edit_count == 0)
            return FIT_NOT;
        fit = FIT_WITH_A_FIX;
    }
    return fit;
}

/* NULL if the default is as good as any. */
static const char *choose(const struct trial *trial, const struct cluster *cluster,
                          const struct inspection *usual)
{
    enum fit best = fit_of(usual);
    const char *chosen = NULL;

    for (size_t i = 0; i < COUNT_OF(candidates) && best != FIT_AS_IT_IS; i++) {
        const char *type = cluster_type_for(cluster, candidates[i]);
        const enum fit fit = type ? fit_of(try_type(trial, type)) : FIT_NOT;
        if (fit < best) {
            best = fit;
            chosen = type;
        }
    }
    return chosen;
}

static const struct program *first_parallel(const struct inspection *inspection)
{
    for (size_t i = 0; i < inspection->program_count; i++)
        if (program_is_parallel(inspection->programs[i].program))
            return inspection->programs[i].program;
    return inspection->programs[0].program;
}

/* Choosing a type is a fix, so it needs a mode that fixes, wherever the step may land. */
static bool may_choose(struct arena *arena, const struct trial *trial,
                       const struct inspection *usual)
{
    const struct policy *policy = &usual->policy;

    return program_runtime(arena, first_parallel(usual)) &&
           !command_only_asks(first_parallel(usual)->command) && policy->mode >= MODE_FIX &&
           (policy->job_options.has_mode ||
            !placement_may_weaken(trial->installation.settings, &trial->placement));
}

static bool may_be_farm(struct arena *arena, const struct inspection *usual)
{
    /* The job's variables may not be set yet, and with them a script could go another way. */
    for (size_t i = 0; i < usual->program_count; i++)
        if (usual->programs[i].program->command->uses_job_variable)
            return true;
    return usual->step->tasks > 1 && farm_sign_find(arena, usual->step, usual->multi_prog);
}

static void print_choice(struct arena *arena, const struct inspection *usual, const char *type)
{
    const struct program *program = first_parallel(usual);
    const char *line = text_format(
        arena,
        "hpccheck: fixed [pmi-mismatch]: chose --mpi=%s, since %s (%s) cannot use the "
        "default, %s%s",
        type, program_mpi_user(program), program_runtime(arena, program), usual->step->mpi,
        usual->step->tasks > 1 ? "; to run the tasks separately, give --mpi=none" : "");

    printf("%s\n%s\n", type, quote_visible(arena, line));
}

/* All that matters of the step's size is whether it may have several tasks. */
static const char *count_tasks(const struct trial *trial)
{
    const struct strings env = env_view(environ);
    const struct srunline *line = &trial->line.srun;
    const char *const *given = trial->line.components[0].given;
    const char *nodes =
        given[GIVEN_NODES] ? given[GIVEN_NODES] : env_value(env, "SLURM_JOB_NUM_NODES");
    bool several = given[GIVEN_MULTI_PROG] || given[GIVEN_NODELIST] || given[GIVEN_NODEFILE] ||
                   given[GIVEN_TASKS_PER_NODE] || (nodes && !text_is(nodes, "1")) ||
                   number_or(env_get(env, "SLURM_NTASKS"), 1) > 1 ||
                   env_names_starting(trial->arena, env, "SLURM_NTASKS_PER_").count > 0;

    for (size_t i = 0; i < line->option_count; i++)
        several |= text_starts(line->options[i].name, "--ntasks-per-");
    if (given[GIVEN_TASKS])
        return given[GIVEN_TASKS];
    return several ? "2" : "1";
}

/* Releases of Slurm differ on quotes in --export, and on which value wins if ALL has another. */
static bool export_is_unclear(struct arena *arena, struct step_export export)
{
    const struct strings items = strings_split(arena, export.value, ",");

    for (size_t i = 0; i < items.count && !export.is_limited; i++) {
        const size_t length = strcspn(items.items[i], "=");
        const char *own = getenv(text_slice(arena, items.items[i], length));
        if (own && items.items[i][length] && !text_is(own, items.items[i] + length + 1))
            return true;
    }
    return export.value && strpbrk(export.value, "\"'");
}

/* A step hands its type down to the sruns in it, which is nobody's choice if it is the default. And
 * srun rejects a heterogeneous step whose type was set but not typed. */
static bool is_ours_to_choose(const struct trial *trial)
{
    const struct step *step = &trial->step;
    const struct cluster *cluster = trial->installation.cluster;

    return cluster->configured && cluster->types_known &&
           trial->installation.settings->mode != MODE_OFF && step->origin != ORIGIN_FLAG &&
           step->origin != ORIGIN_VARIABLE && text_is(step->mpi, cluster->mpi_default) &&
           !srunline_option(&step->line, "--het-group") &&
           !srunline_option(&step->line, "--pack-group") && !step->task_prolog &&
           !export_is_unclear(trial->arena, step->export);
}

static int run(const struct invocation *invocation)
{
    struct arena *arena = invocation->arena;
    struct trial trial = {arena, installation_find(invocation)};
    const struct cluster *cluster = trial.installation.cluster;

    /* srun is waiting, and the user's file system may never answer. */
    alarm(trial.installation.settings->timeout_ms / 1000 + 1);
    /* srun has accepted its options, so one that we do not know is a plugin's. */
    check_line_parse(arena, invocation->operands, &trial.line);

    const char **given = trial.line.components[0].given;
    const char *tasks = count_tasks(&trial);
    if (given[GIVEN_HELP]) {
        command_print_help(invocation->subcommand);
        return EX_OK;
    }
    for (enum check_option option = 0; option < GIVEN_PARTITION; option++)
        given[option] = NULL;
    given[GIVEN_TASKS] = tasks;
    if (trial.line.count > 1)
        return EX_OK;

    const char *error = check_steps_describe(arena, &trial.installation, &trial.line, &trial.step);
    if (error)
        return command_fail(invocation, EX_USAGE, "%s", error);
    if (!is_ours_to_choose(&trial) ||
        prediction_job_options(arena, &trial.line.srun, &trial.job_options) ||
        (given[GIVEN_CHDIR] && chdir(given[GIVEN_CHDIR]) != 0))
        return EX_OK;
    trial.placement =
        placement_predict(arena, cluster, given[GIVEN_PARTITION], given[GIVEN_ACCOUNT],
                          srunline_option(&trial.line.srun, "--jobid") != NULL);

    const struct inspection *usual = try_type(&trial, cluster->mpi_default);
    const char *type = may_choose(arena, &trial, usual) ? choose(&trial, cluster, usual) : NULL;
    if (type && !may_be_farm(arena, usual))
        print_choice(arena, usual, type);
    return EX_OK;
}

const struct subcommand choose_pmi_command = {
    "choose-pmi",
    run,
    "[srun] [OPTION...] [--] COMMAND...",
    "choose a PMI type, for the cli_filter",
    .help = "Takes an srun line, as check does. If COMMAND cannot use MpiDefault and an installed "
            "PMI type\n"
            "fits, prints that type, and then a line for the user. Otherwise, and for what may be "
            "a task\n"
            "farm, prints nothing.\n",
};
