/* hpccheck check: the plugin's verdict, with no allocation and no running Slurm. */
#include <string.h>
#include <unistd.h>

#include "archive.h"
#include "base/env.h"
#include "base/number.h"
#include "command/command.h"
#include "output/message.h"
#include "output/report.h"
#include "prediction.h"
#include "runtime/mpi.h"
#include "runtime/program.h"
#include "slurm/cluster.h"
#include "slurm/step.h"

enum {
    MPI = 'M',
    TASKS = 'n',
    NODES = 'N',
    DISTRIBUTION = 'm',
    LAYOUT = 'L',
    NODELIST = 'w',
    MEMORY = 'S',
    CPUS = 'c',
    PARTITION = 'p',
    ACCOUNT = 'A',
    WORDS = 'H'
};

struct shape {
    struct layout layout;
    struct distribution distribution;
};

/* Each of these returns NULL, or what is wrong. */

static const char *read_count(const struct invocation *invocation, char option, uint32_t *count)
{
    const char *value = invocation->options[(int)option];

    *count = value ? number32_or(value, 0) : 0;
    return value && *count == 0
               ? text_format(invocation->arena, "-%c needs a positive number, not \"%s\"", option,
                             value)
               : NULL;
}

static const char *read_layout(const struct invocation *invocation, struct shape *shape)
{
    struct arena *arena = invocation->arena;
    const char *const *options = invocation->options;
    uint32_t tasks = 0;
    uint32_t nodes = 0;
    const char *error = read_count(invocation, TASKS, &tasks);

    if (!error)
        error = read_count(invocation, NODES, &nodes);
    if (error)
        return error;
    if (options[NODELIST])
        shape->layout = layout_of_hosts(arena, strings_split(arena, options[NODELIST], ","),
                                        &shape->distribution);
    else if (options[LAYOUT])
        shape->layout = layout_parse(arena, options[LAYOUT]);
    else /* A lone task hides most faults, so assume two. */
        shape->layout = layout_even(
            arena, tasks ? tasks : (uint32_t)number_max(nodes, nodes ? 1 : 2), nodes ? nodes : 1);
    if (shape->layout.nodes == 0)
        return "there is no such layout: each node needs a task, as in -N2 -n4 or --layout=3,1";
    if ((tasks && tasks != shape->layout.tasks) || (nodes && nodes != shape->layout.nodes))
        return "-n or -N disagrees with the layout";
    return NULL;
}

static const char *read_distribution(const struct invocation *invocation,
                                     struct distribution *distribution)
{
    const char *value = invocation->options[DISTRIBUTION];
    const char *name = value ? text_slice(invocation->arena, value, strcspn(value, ":,")) : NULL;

    if (invocation->options[NODELIST])
        return !name || text_is(name, "arbitrary") ? NULL
                                                   : "--nodelist gives an arbitrary distribution";
    if (!name || text_among(name, "block *"))
        distribution->kind = DISTRIBUTION_BLOCK;
    else if (text_is(name, "cyclic"))
        distribution->kind = DISTRIBUTION_CYCLIC;
    else if (text_starts(name, "plane=") && number32_or(name + strlen("plane="), 0) > 0)
        *distribution =
            (struct distribution){DISTRIBUTION_PLANE, number32_or(name + strlen("plane="), 0)};
    else
        return "-m takes block, cyclic, plane=SIZE, or arbitrary with --nodelist";
    return NULL;
}

/* As for srun, a bare number is in MiB. */
static const char *read_memory(const char *value, uint64_t *bytes)
{
    if (!value)
        return NULL;
    if (number_or(value, UNLIMITED) != UNLIMITED) {
        *bytes = number_times(number_or(value, 0), MIB);
        return NULL;
    }
    return size_parse(value, bytes) ? NULL : "--mem takes a size such as 4096 or 64G";
}

/* The srun command that this one stands for, so that a cure can be pasted. */
static struct srunline equivalent_line(const struct invocation *invocation, const struct step *step)
{
    static const struct {
        char letter;
        const char *spelling;
    } shared[] = {{NODES, "-N"},
                  {CPUS, "-c"},
                  {DISTRIBUTION, "--distribution="},
                  {MEMORY, "--mem="},
                  {PARTITION, "--partition="},
                  {ACCOUNT, "--account="},
                  {NODELIST, "--nodelist="}};
    struct arena *arena = invocation->arena;
    struct strings words = {0};

    strings_add(arena, &words, "srun");
    for (size_t i = 0; i < COUNT_OF(shared); i++) {
        const char *value = invocation->options[(int)shared[i].letter];
        if (value)
            strings_add(arena, &words, text_format(arena, "%s%s", shared[i].spelling, value));
    }
    strings_add(arena, &words, text_format(arena, "-n%" PRIu32, step->tasks));
    for (size_t i = 0; i < step->argv.count; i++)
        strings_add(arena, &words, step->argv.items[i]);
    return srunline_of(arena, words, step->argv);
}

/* As srun tells the tasks. */
static struct strings with_distribution(struct arena *arena, struct strings env,
                                        const struct distribution *distribution)
{
    static const char *const names[] = {[DISTRIBUTION_BLOCK] = "block",
                                        [DISTRIBUTION_CYCLIC] = "cyclic",
                                        [DISTRIBUTION_PLANE] = "plane",
                                        [DISTRIBUTION_ARBITRARY] = "arbitrary"};

    env = env_with(arena, env, "SLURM_DISTRIBUTION", names[distribution->kind]);
    return env_with(arena, env, "SLURM_DIST_PLANESIZE",
                    text_format(arena, "%" PRIu32, distribution->plane_size));
}

static const char *describe_step(const struct invocation *invocation,
                                 const struct installation *installation, struct step *step)
{
    struct arena *arena = invocation->arena;
    const char *const *options = invocation->options;
    const char *mpi = options[MPI] ? options[MPI] : env_value(env_view(environ), "SLURM_MPI_TYPE");
    struct shape shape = {0};
    const char *error = read_layout(invocation, &shape);

    if (!error)
        error = read_distribution(invocation, &shape.distribution);
    if (error)
        return error;
    *step = prediction_step(arena, installation->settings, shape.layout,
                            mpi ? mpi : installation->cluster->mpi_default, invocation->operands);
    if (mpi && step->pmi == PMI_OTHER && !strings_has(installation->cluster->types, mpi))
        return text_format(
            arena, "--mpi takes none, pmi2, pmix or another installed type, not \"%s\"", mpi);
    if (mpi)
        step->origin =
            options[MPI]
                ? ORIGIN_FLAG
                : step_origin_of_variable(mpi, env_value(env_view(environ), "SLURM_STEP_ID"));
    if (step->pmi == PMI_PMI2)
        step->process_map =
            layout_process_map(arena, &shape.layout, &shape.distribution, SLURM_RELEASE);
    step->env = with_distribution(arena, step->env, &shape.distribution);
    step->partition = options[PARTITION] ? options[PARTITION] : step->partition;
    step->account = options[ACCOUNT] ? options[ACCOUNT] : step->account;
    step->line = equivalent_line(invocation, step);
    error = read_count(invocation, CPUS, &step->cpus);
    return error ? error : read_memory(options[MEMORY], &step->memory);
}

static void print_json(const struct invocation *invocation, const struct inspection *inspection)
{
    const struct step *step = inspection->step;
    const struct program *program = inspection->programs[0].program;
    const struct json json = command_json(invocation);

    json_add_string(json, "verdict", prediction_verdict(inspection));
    json_add_string(json, "mode", mode_names[inspection->policy.mode]);
    prediction_add_findings(json, inspection);

    const struct json about_step = json_add_object(json, "step");
    json_add_string(about_step, "mpi", step->mpi);
    json_add_number(about_step, "tasks", step->tasks);
    json_add_number(about_step, "nodes", step->nodes);
    json_add_string(about_step, "process_map", step->process_map);

    const struct json about_program = json_add_object(json, "program");
    json_add_string(about_program, "name", program_name(program));
    json_add_string(about_program, "path", program->command->path);
    json_add_strings(about_program, "wrappers", program->command->wrappers);
    json_add_string(about_program, "unknown", program->unknown);
    json_add_string(about_program, "runtime", program_runtime(invocation->arena, program));
    json_add_string(about_program, "mpi_library", program->mpi->path);
    prediction_add_node(json, inspection->node, &step->memlock);

    const struct json statuses = json_add_object(json, "checks");
    for (enum check_id id = 0; id < CHECK_COUNT; id++)
        json_add_string(statuses, checks[id]->id, report_status(inspection, id));
    json_add_strings(json, "settings_errors", inspection->policy.settings->errors);
    command_print_json(json);
}

static void print_text(const struct invocation *invocation, const struct inspection *inspection)
{
    struct arena *arena = invocation->arena;
    struct text text = {.arena = arena};

    text_add(&text, "hpccheck: what srun would do on a node like this one (nothing is started)\n");
    report_inspection(&text, inspection);
    text_add(&text, messages_about_policy(arena, &inspection->policy));
    text_add(&text, messages_before_launch(arena, inspection));
    text_add(&text, messages_of_refusal(arena, inspection));
    report_line(&text, "verdict", "%s", prediction_verdict(inspection));
    command_print(invocation, text_string(&text));
}

static int run(const struct invocation *invocation)
{
    const struct installation installation = installation_find(invocation);
    const int status = archive_apply_sysroot(invocation, installation.settings);
    struct job_options job_options;
    struct step step;

    if (status != EX_OK)
        return status;
    if (invocation->operands.count == 0)
        return command_fail(invocation, EX_USAGE, "no command to check");
    const char *error =
        prediction_job_options(invocation->arena, invocation->options[WORDS], &job_options);
    if (!error)
        error = describe_step(invocation, &installation, &step);
    if (error)
        return command_fail(invocation, EX_USAGE, "%s", error);

    /* Someone who asks is told, even where the plugin would say nothing. */
    job_options.report = true;
    if (installation.settings->mode == MODE_OFF) {
        installation.settings->mode = MODE_WARN;
        installation.settings->rule_count = 0;
        job_options.has_mode = false;
    }
    const struct inspection *inspection =
        prediction_inspect(invocation->arena, installation.settings, &job_options, &step);
    if (invocation->json)
        print_json(invocation, inspection);
    else
        print_text(invocation, inspection);
    return inspection->refused ? EX_CONFIG : EX_OK;
}

static const struct option long_options[] = {
    {"mpi", required_argument, NULL, MPI},
    {"ntasks", required_argument, NULL, TASKS},
    {"nodes", required_argument, NULL, NODES},
    {"cpus-per-task", required_argument, NULL, CPUS},
    {"distribution", required_argument, NULL, DISTRIBUTION},
    {"layout", required_argument, NULL, LAYOUT},
    {"nodelist", required_argument, NULL, NODELIST},
    {"mem", required_argument, NULL, MEMORY},
    {"partition", required_argument, NULL, PARTITION},
    {"account", required_argument, NULL, ACCOUNT},
    {"hpccheck", required_argument, NULL, WORDS},
    {"sysroot", required_argument, NULL, OPTION_SYSROOT},
    {"config", required_argument, NULL, OPTION_CONFIG},
    {"json", no_argument, NULL, OPTION_JSON},
    {"help", no_argument, NULL, OPTION_HELP},
    {0},
};

const struct subcommand check_command = {
    "check",
    run,
    "[--mpi=TYPE] [-n N] [-N N] [--sysroot=DIR] [OPTION...] -- COMMAND...",
    "say what the plugin would do with a launch",
    "+:hn:N:c:m:w:p:A:",
    long_options,
    "Says what the plugin would do if srun started COMMAND on a node like this one.\n\n"
    "  --mpi=TYPE               the PMI type (default: SLURM_MPI_TYPE, then MpiDefault)\n"
    "  -n, --ntasks=N           tasks (default: one for each node, or 2)\n"
    "  -N, --nodes=N            nodes (default: 1)\n"
    "  -c, --cpus-per-task=N    CPUs for each task\n"
    "  -m, --distribution=DIST  block, cyclic, plane=SIZE or arbitrary\n"
    "  --layout=COUNTS          tasks on each node, such as 3,1 or '4(x2),1'\n"
    "  -w, --nodelist=NODES     each task's node, such as n1,n2,n1\n"
    "  --mem=SIZE               the step's memory on each node (default: all)\n"
    "  -p, --partition=NAME     for the site's rules; likewise -A, --account=NAME\n"
    "  --hpccheck=WORD,...      as for srun\n"
    "  --sysroot=DIR            a recorded machine, or its archive, in place of this one\n"
    "  --config=FILE            these settings in place of the installed ones\n"
    "  --json                   print JSON\n",
};
