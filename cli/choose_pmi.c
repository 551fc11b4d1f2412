/* hpccheck choose-pmi: for the cli_filter. Prints a PMI type only if the default will not do. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/env.h"
#include "base/number.h"
#include "base/quote.h"
#include "command/command.h"
#include "inspect/farm_signs.h"
#include "placement.h"
#include "prediction.h"
#include "runtime/program.h"
#include "slurm/cluster.h"
#include "slurm/step.h"

enum {
    TASKS = 'n',
    CHDIR = 'D',
    WORDS = 'H',
    PARTITION = 'p',
    ACCOUNT = 'A',
    INHERITED = 'I',
    MULTI_PROG = 'M',
    INPUT = 'i',
    OTHER_JOB = 'J'
};

static const unsigned candidates[] = {PMI_BIT(PMI_PMI2), PMI_BIT(PMI_PMIX)};

/* From best to worst. */
enum fit {
    FIT_AS_IT_IS,
    FIT_WITH_A_FIX,
    FIT_NOT,
};

struct trial {
    const struct invocation *invocation;
    const struct settings *settings;
    struct job_options job_options;
    struct layout layout;
    struct placement placement;
};

/* Not set in this process, which would then load the user's libraries itself. */
static struct strings change_env(const struct invocation *invocation, struct strings env)
{
    for (size_t i = 0; i < invocation->env_changes.count; i++) {
        const char *change = invocation->env_changes.items[i];
        const size_t length = strcspn(change, "=");
        if (change[length])
            env = env_with(invocation->arena, env, text_slice(invocation->arena, change, length),
                           change + length + 1);
        else if (text_is(change, "-i"))
            env = env_with(invocation->arena, (struct strings){0}, "SLURM_STEP_ID", "0");
    }
    return env;
}

/* Those of srun's options that an inspection looks for. */
static struct srunline line_of(const struct invocation *invocation)
{
    struct arena *arena = invocation->arena;
    struct strings words = {0};

    strings_add(arena, &words, "srun");
    if (invocation->options[MULTI_PROG])
        strings_add(arena, &words, "--multi-prog");
    if (invocation->options[INPUT])
        strings_add(arena, &words, text_format(arena, "--input=%s", invocation->options[INPUT]));
    return srunline_of(arena, words, (struct strings){0});
}

static const struct inspection *try_type(const struct trial *trial, const char *type)
{
    const struct invocation *invocation = trial->invocation;
    struct step *step = arena_alloc(invocation->arena, sizeof *step);

    *step = prediction_step(invocation->arena, trial->settings, trial->layout, type,
                            invocation->operands);
    step->env = change_env(invocation, step->env);
    if (invocation->options[MULTI_PROG])
        prediction_place_multi_prog(invocation->arena, step);
    step->line = line_of(invocation);
    step->partition = trial->placement.partition;
    step->account = trial->placement.account;
    return prediction_inspect(invocation->arena, trial->settings, &trial->job_options, step);
}

static enum fit fit_of(const struct inspection *inspection)
{
    enum fit fit = FIT_AS_IT_IS;

    for (size_t i = 0; i < inspection->findings.count; i++) {
        const struct finding *finding = inspection->findings.items[i];
        /* Choosing a type is a fix, so it is not done for a finding that may not be fixed. */
        if (!checks[finding->id]->depends_on_pmi_type ||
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
            !placement_may_weaken(trial->settings, &trial->placement));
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

static int run(const struct invocation *invocation)
{
    struct arena *arena = invocation->arena;
    const char *const *options = invocation->options;
    const struct installation installation = installation_find(invocation);
    const struct cluster *cluster = installation.cluster;
    struct trial trial = {
        invocation, installation.settings,
        .layout = layout_even(arena, number32_or(options[TASKS] ? options[TASKS] : "2", 0), 1)};

    if (invocation->operands.count == 0 || trial.layout.nodes == 0)
        return command_fail(invocation, EX_USAGE,
                            "choose-pmi needs a command, and a positive number of tasks");
    /* srun is waiting, and the user's file system may never answer. */
    alarm(installation.settings->timeout_ms / 1000 + 1);
    if (!cluster->configured || !cluster->types_known || installation.settings->mode == MODE_OFF ||
        (options[INHERITED] && !text_is(options[INHERITED], cluster->mpi_default)) ||
        prediction_job_options(arena, options[WORDS], &trial.job_options) ||
        (options[CHDIR] && chdir(options[CHDIR]) != 0))
        return EX_OK;

    trial.placement = placement_predict(arena, cluster, options[PARTITION], options[ACCOUNT],
                                        options[OTHER_JOB] != NULL);

    const struct inspection *usual = try_type(&trial, cluster->mpi_default);
    const char *type = may_choose(arena, &trial, usual) ? choose(&trial, cluster, usual) : NULL;
    if (type && !may_be_farm(arena, usual))
        print_choice(arena, usual, type);
    return EX_OK;
}

static const struct option long_options[] = {
    {"ntasks", required_argument, NULL, TASKS},
    {"chdir", required_argument, NULL, CHDIR},
    {"hpccheck", required_argument, NULL, WORDS},
    {"partition", required_argument, NULL, PARTITION},
    {"account", required_argument, NULL, ACCOUNT},
    {"inherited", required_argument, NULL, INHERITED},
    {"multi-prog", no_argument, NULL, MULTI_PROG},
    {"input", required_argument, NULL, INPUT},
    {"other-job", no_argument, NULL, OTHER_JOB},
    {"env", required_argument, NULL, OPTION_ENV},
    {"help", no_argument, NULL, OPTION_HELP},
    {0},
};

const struct subcommand choose_pmi_command = {
    "choose-pmi",
    run,
    "[-n N] [OPTION...] -- COMMAND...",
    "choose a PMI type, for the cli_filter",
    "+:hn:D:p:A:",
    long_options,
    "If COMMAND cannot use MpiDefault and an installed PMI type fits, prints that type, and then\n"
    "a line for the user. Otherwise, and for what may be a task farm, prints nothing.\n\n"
    "  -n, --ntasks=N         tasks (default: 2)\n"
    "  -D, --chdir=DIR        the tasks' directory\n"
    "  --env=NAME=VALUE       a variable that the tasks get; --env=-i drops all earlier ones\n"
    "  --inherited=TYPE       an enclosing step's type: unless it is the default, it stays\n"
    "  --multi-prog           COMMAND is the name and then the text of such a file\n"
    "  --input=PATTERN        srun's --input\n"
    "  --other-job            the step joins a job that this environment does not describe\n"
    "  -p, --partition=NAME   for the site's rules; likewise -A, --account=NAME\n"
    "  --hpccheck=WORD,...    as for srun\n",
};
