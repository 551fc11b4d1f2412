#include "check_step.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/env.h"
#include "base/file.h"
#include "base/number.h"
#include "check_shape.h"
#include "prediction.h"
#include "slurm/cluster.h"

#define MAX_MULTI_PROG_BYTES (16 * MIB)

/* What all components share. */
struct launch {
    struct arena *arena;
    const struct installation *installation;
    const struct check_line *line;
    struct shape *shapes;
    struct layout layout;
};

static void add_all(struct arena *arena, struct strings *list, struct strings more)
{
    for (size_t i = 0; i < more.count; i++)
        strings_add(arena, list, more.items[i]);
}

/* Whatever --export says, the tasks get Slurm's own variables. */
static struct strings exported(struct arena *arena, struct strings env, struct step_export export)
{
    struct strings result = step_export_apply(arena, export, env);

    for (size_t i = 0; i < env.count && export.is_limited; i++)
        if (text_starts(env.items[i], "SLURM_") || text_starts(env.items[i], "PMIX_NAMESPACE="))
            strings_add(arena, &result, env.items[i]);
    return result;
}

/* --cpu-bind is a type, which "quiet" or "verbose" may come before. */
static struct strings with_binding(struct arena *arena, struct strings env, const char *option)
{
    const struct strings items = strings_split(arena, option, ",");

    for (size_t i = 0; i < items.count; i++)
        if (!text_among(items.items[i], "q quiet v verbose"))
            return env_with(arena, env, "SLURM_CPU_BIND_TYPE",
                            text_is(items.items[i], "no") ? "none" : items.items[i]);
    return env;
}

/* As srun would set it for the tasks. */
static struct strings task_env(struct arena *arena, struct strings env, const char *const *given,
                               const struct distribution *distribution)
{
    static const char *const names[] = {[DISTRIBUTION_BLOCK] = "block",
                                        [DISTRIBUTION_CYCLIC] = "cyclic",
                                        [DISTRIBUTION_PLANE] = "plane",
                                        [DISTRIBUTION_ARBITRARY] = "arbitrary"};

    env = with_binding(arena, env, given[GIVEN_CPU_BIND]);
    env = env_with(arena, env, "SLURM_DISTRIBUTION", names[distribution->kind]);
    return env_with(arena, env, "SLURM_DIST_PLANESIZE",
                    text_format(arena, "%" PRIu32, distribution->plane_size));
}

/* A limit that srun does not pass on is slurmd's, which a login node cannot see. */
static void apply_propagate(struct arena *arena, const char *list, struct memlock *memlock)
{
    const struct strings limits = strings_split(arena, list, ",");

    if (!list || !memlock->propagated)
        return;
    memlock->explicit = limits.count == 0;
    for (size_t i = 0; i < limits.count; i++)
        memlock->explicit |= text_among_folded(limits.items[i], "ALL MEMLOCK");
    if (!memlock->explicit)
        *memlock = (struct memlock){0};
}

/* srun sends the file's text after its name. */
static const char *read_multi_prog(struct arena *arena, struct step *step)
{
    const struct strings typed = step->argv;
    const uint32_t local_tasks = step->local_tasks;
    const char *text = file_text(arena, typed.items[0], MAX_MULTI_PROG_BYTES);

    if (!text)
        return text_format(arena, "--multi-prog: cannot read %s: %s", typed.items[0],
                           strerror(errno));
    step->argv = strings_of(arena, (const char *const[]){typed.items[0], text}, 2);
    add_all(arena, &step->argv, strings_from(typed, 1));
    prediction_place_multi_prog(arena, step);
    if (step->ranks.count == 0)
        return text_format(arena, "--multi-prog: %s gives these tasks no programs", typed.items[0]);
    for (; step->local_tasks < local_tasks; step->local_tasks++)
        strings_add(arena, &step->ranks, step->ranks.items[0]);
    return NULL;
}

static const char *choose_pmi_type(const struct launch *launch, const char **type,
                                   enum pmi_origin *origin)
{
    const struct cluster *cluster = launch->installation->cluster;
    const struct strings env = env_view(environ);
    const char *flag = launch->line->components[0].given[GIVEN_MPI];
    const char *chosen = flag ? flag : env_value(env, "SLURM_MPI_TYPE");
    struct step trial = {0};

    *type = chosen ? chosen : cluster->mpi_default;
    *origin = flag ? ORIGIN_FLAG : step_origin_of_variable(chosen, env_value(env, "SLURM_STEP_ID"));
    step_set_mpi(&trial, chosen);
    if (trial.pmi == PMI_OTHER && !strings_has(cluster->types, chosen))
        return text_format(launch->arena,
                           "--mpi takes none, pmi2, pmix or another installed type, not \"%s\"",
                           chosen);
    return NULL;
}

static struct strings command_of(const struct check_line *line, size_t index)
{
    while (index + 1 < line->count && line->components[index].command.count == 0)
        index++;
    return line->components[index].command;
}

static const char *describe(const struct launch *launch, size_t index, struct step *step)
{
    struct arena *arena = launch->arena;
    const char *const *given = launch->line->components[index].given;
    const struct shape *shape = &launch->shapes[index];
    const struct strings command = command_of(launch->line, index);
    enum pmi_origin origin = ORIGIN_UNKNOWN;
    const char *type = NULL;
    const char *error = choose_pmi_type(launch, &type, &origin);

    if (error || command.count == 0)
        return error ? error : "no command to check";
    *step = prediction_step(arena, launch->installation->settings, launch->layout, type, command);
    step->origin = origin;
    step->local_tasks = shape->layout.tasks_on[0];
    step->cpus = shape->cpus_per_task;
    step->memory = shape->memory;
    /* A distribution is within a component, and we know Slurm's map only for a single one. */
    if (step->pmi == PMI_PMI2 && launch->line->count == 1)
        step->process_map =
            layout_process_map(arena, &shape->layout, &shape->distribution, SLURM_RELEASE);
    step->line = launch->line->srun;
    step->export = step_export_of(arena, &step->line, env_value(step->env, "SRUN_EXPORT_ENV"),
                                  env_value(step->env, "SLURM_EXPORT_ENV"));
    step->srun_library_path = env_value(step->env, "LD_LIBRARY_PATH");
    step->env =
        task_env(arena, exported(arena, step->env, step->export), given, &shape->distribution);
    step->partition = given[GIVEN_PARTITION] ? given[GIVEN_PARTITION] : step->partition;
    step->account = given[GIVEN_ACCOUNT] ? given[GIVEN_ACCOUNT] : step->account;
    step->task_prolog |= given[GIVEN_TASK_PROLOG] != NULL;
    step->container |= srunline_names_container(&step->line);
    apply_propagate(arena, given[GIVEN_PROPAGATE], &step->memlock);
    return given[GIVEN_MULTI_PROG] ? read_multi_prog(arena, step) : NULL;
}

const char *check_steps_describe(struct arena *arena, const struct installation *installation,
                                 const struct check_line *line, struct step *steps)
{
    struct launch launch = {arena, installation, line,
                            arena_array(arena, line->count, sizeof *launch.shapes)};
    const char *error = NULL;

    for (size_t i = 0; i < line->count && !error; i++) {
        error = check_shape_read(arena, &line->components[i], &launch.shapes[i]);
        if (!error && !layout_append(arena, &launch.layout, &launch.shapes[i].layout))
            error = "the components have too many tasks or nodes together";
    }
    for (size_t i = 0; i < line->count && !error; i++)
        error = describe(&launch, i, &steps[i]);
    return error;
}
