#include "slurm/step.h"

#include <inttypes.h>
#include <string.h>

#include "base/env.h"
#include "base/number.h"

void step_set_mpi(struct step *step, const char *mpi)
{
    /* "openmpi" is an old name for none. */
    step->mpi = mpi && !text_is(mpi, "openmpi") ? mpi : "none";
    if (text_is(step->mpi, "none"))
        step->pmi = PMI_NONE;
    else if (text_is(step->mpi, "pmi2"))
        step->pmi = PMI_PMI2;
    else if (text_is(step->mpi, "pmix") || text_starts(step->mpi, "pmix_v"))
        step->pmi = PMI_PMIX;
    else
        step->pmi = PMI_OTHER;
}

enum tri step_asked_for_none(const struct step *step)
{
    if (step->pmi != PMI_NONE)
        return TRI_NO;
    if (step->origin == ORIGIN_UNKNOWN)
        return TRI_UNKNOWN;
    return tri_from(step->origin == ORIGIN_FLAG || step->origin == ORIGIN_VARIABLE);
}

enum pmi_origin step_origin_of_variable(const char *mpi, const char *outer_step)
{
    /* SLURM_INTERACTIVE_STEP and SLURM_BATCH_SCRIPT. Slurm 26.05 writes them as signed numbers.
     * Earlier releases write the first unsigned, and give a batch script no SLURM_STEP_ID. */
    const bool in_interactive_step = outer_step && text_among(outer_step, "4294967290 -6");
    const bool in_batch_script = text_is(outer_step, "-5");

    if (!mpi)
        return ORIGIN_NOT_CHOSEN;
    /* An ordinary step under none unsets the variable, so there it is the user's own. */
    if (text_is(mpi, "none"))
        return in_interactive_step ? ORIGIN_INTERACTIVE_STEP : ORIGIN_VARIABLE;
    return outer_step && !in_batch_script && !text_is(mpi, "openmpi") ? ORIGIN_OUTER_STEP
                                                                      : ORIGIN_VARIABLE;
}

/* An srun that makes its own allocation does not set the variable, and has no job to lose. */
bool step_refusal_cancels_job(const struct step *step)
{
    return step->release >= 2511 && step->nodes > 1 &&
           env_get(step->env, "SLURM_JOB_ID_HET_GROUP_1");
}

static enum pmi_origin find_origin(const struct srunline *line, struct strings srun_env)
{
    if (srunline_value(line, "--mpi"))
        return ORIGIN_FLAG;
    if (env_value(srun_env, SRUN_VARIABLE_MPI))
        return step_origin_of_variable(env_value(srun_env, SRUN_VARIABLE_MPI),
                                       env_value(srun_env, SRUN_VARIABLE_STEP));
    return line->components > 0 && env_get(srun_env, SRUN_VARIABLE_MPI) ? ORIGIN_NOT_CHOSEN
                                                                        : ORIGIN_UNKNOWN;
}

struct step_export step_export_of(struct arena *arena, const struct srunline *line,
                                  const char *srun_variable, const char *slurm_variable)
{
    struct step_export export = {srunline_value(line, "--export")};

    if (!export.value && srun_variable)
        export = (struct step_export){srun_variable, "SRUN_EXPORT_ENV"};
    else if (!export.value && slurm_variable)
        export = (struct step_export){slurm_variable, "SLURM_EXPORT_ENV"};

    /* srun reads the list as far as NONE. */
    const struct strings items = strings_split(arena, export.value, ",");
    export.is_limited = export.value;
    for (size_t i = 0; i < items.count && !text_is_folded(items.items[i], "NONE"); i++)
        export.is_limited &= !text_is_folded(items.items[i], "ALL");
    return export;
}

struct strings step_export_apply(struct arena *arena, struct step_export export,
                                 struct strings srun_env)
{
    const struct strings items = strings_split(arena, export.value, ",");
    struct strings env = {0};

    if (!export.is_limited)
        env = srun_env;
    for (size_t i = 0; i < items.count && !text_is_folded(items.items[i], "NONE"); i++) {
        const char *name = text_slice(arena, items.items[i], strcspn(items.items[i], "="));
        const char *equals = strchr(items.items[i], '=');
        env = env_with(arena, env, name, equals ? equals + 1 : env_get(srun_env, name));
    }
    return env;
}

/* Slurm applies this variable after every hook. srun sets it only where it will apply. */
static void apply_propagation(struct memlock *memlock, const char *value)
{
    const bool explicit = text_starts(value, "U");
    uint64_t soft = 0;

    if (!value)
        return;
    value += explicit;
    /* An explicit value above the hard limit is an error, which leaves the inherited one. */
    if (!number_take(&value, &soft) || *value || (explicit && soft > memlock->hard))
        return;
    memlock->soft = number_min(soft, memlock->hard);
    memlock->propagated = true;
    memlock->explicit = explicit;
}

/* A --bcast destination that ends in a slash is a directory. */
static void complete_broadcast_name(struct arena *arena, struct step *step)
{
    if (step->argv.count == 0 || !text_ends(step->argv.items[0], "/") || !step->node_name)
        return;
    step->argv = strings_of(arena, step->argv.items, step->argv.count);
    step->argv.items[0] = text_format(arena, "%sslurm_bcast_%" PRIu32 ".%" PRIu32 "_%s",
                                      step->argv.items[0], step->job, step->id, step->node_name);
}

/* SPANK's own counts are for one component of a heterogeneous step; these are for all. */
static void read_counts(struct arena *arena, struct step *step)
{
    const struct strings env = step->env;

    step->tasks = number32_or(env_get(env, "SLURM_STEP_NUM_TASKS"), step->tasks);
    step->nodes = number32_or(env_get(env, "SLURM_STEP_NUM_NODES"), step->nodes);
    step->node_index = number32_or(env_get(env, "SLURM_NODEID"), step->node_index);
    step->layout = layout_parse(arena, env_get(env, "SLURM_STEP_TASKS_PER_NODE"));
    step->ranks = strings_split(arena, env_get(env, "SLURM_GTIDS"), ",");
}

/* In a heterogeneous step, a component with no command of its own takes the next one's. */
static bool runs_first_command(struct arena *arena, const struct step *step)
{
    for (size_t i = 0; i + 1 < step->line.components; i++)
        if (step->line.commands[i].count > 0)
            return text_is(strings_join(arena, step->line.commands[i], "\n"),
                           strings_join(arena, step->argv, "\n"));
    return true;
}

static void read_owner(struct step *step)
{
    step->user = env_value(step->env, "SLURM_JOB_USER");
    step->account = env_value(step->env, "SLURM_JOB_ACCOUNT");
    step->partition = env_value(step->env, "SLURM_JOB_PARTITION");
    /* The leading component's id: the only one that all nodes share. */
    step->job = number32_or(env_get(step->env, "SLURM_JOB_ID"), step->job);
}

void step_describe_in_srun(struct arena *arena, struct step *step, struct strings words,
                           struct strings env)
{
    *step = (struct step){
        .env = env, .line = srunline_of(arena, words), .leads = true, .local_tasks = 1};
    step->release = SLURM_RELEASE;
    read_owner(step);
    step->argv = step->line.components > 0 ? step->line.commands[0] : (struct strings){0};
    step->container = step_names_container(env) || srunline_names_container(&step->line);
    step->srun_library_path = env_get(env, "LD_LIBRARY_PATH");

    const char *typed = srunline_value(&step->line, "--mpi");
    const char *tasks = srunline_value(&step->line, "--ntasks");
    if (typed || env_value(env, "SLURM_MPI_TYPE"))
        step_set_mpi(step, typed ? typed : env_value(env, "SLURM_MPI_TYPE"));
    step->origin = typed ? ORIGIN_FLAG
                         : step_origin_of_variable(env_value(env, "SLURM_MPI_TYPE"),
                                                   env_value(env, "SLURM_STEP_ID"));
    step->tasks = number32_or(tasks ? tasks : env_get(env, "SLURM_NTASKS"), 0);
    step->export = step_export_of(arena, &step->line, env_value(env, "SRUN_EXPORT_ENV"),
                                  env_value(env, "SLURM_EXPORT_ENV"));
}

void step_describe(struct arena *arena, struct step *step, struct strings srun_env)
{
    const struct strings env = step->env;

    step->release = SLURM_RELEASE;
    read_owner(step);
    step->node_name = env_value(env, "SLURMD_NODENAME");
    read_counts(arena, step);
    step_set_mpi(step, env_value(env, "SLURM_MPI_TYPE"));

    step->line =
        srunline_of(arena, srun_command_decode(arena, env_get(srun_env, SRUN_VARIABLE_COMMAND)));
    step->origin = find_origin(&step->line, srun_env);
    step->leads = step->node_index == 0 || (step->leads && !runs_first_command(arena, step));

    const char *prolog = srunline_value(&step->line, "--task-prolog");
    if (!prolog)
        prolog = env_value(srun_env, SRUN_VARIABLE_PROLOG);
    step->task_prolog = prolog || env_value(env, "SLURM_TASK_PROLOG");
    step->container |= step_names_container(env) || srunline_names_container(&step->line);

    step->srun_library_path = env_get(srun_env, SRUN_VARIABLE_LIBRARY_PATH)
                                  ? env_value(srun_env, SRUN_VARIABLE_LIBRARY_PATH)
                                  : env_value(env, "LD_LIBRARY_PATH");
    if (step->line.components > 0)
        step->export = step_export_of(arena, &step->line, env_value(srun_env, SRUN_VARIABLE_EXPORT),
                                      env_value(env, "SLURM_EXPORT_ENV"));

    apply_propagation(&step->memlock, env_get(env, "SLURM_RLIMIT_MEMLOCK"));
    complete_broadcast_name(arena, step);
}

const char *step_job_words(struct arena *arena, const struct srunline *line,
                           struct strings srun_env)
{
    const struct strings typed = srunline_values(arena, line, "--hpccheck");
    const char *words = env_value(srun_env, REPEATED_OPTIONS_VARIABLE);
    struct strings all = {0};

    for (size_t i = 0; i < typed.count; i++)
        strings_add(arena, &all, *typed.items[i] ? typed.items[i] : "report");
    if (all.count > 0)
        return strings_join(arena, all, ",");
    if (!words)
        words = env_get(srun_env, INHERITED_OPTION_VARIABLE);
    return words ? words : env_value(srun_env, "HPCCHECK");
}
