/* hpccheck check: the plugin's verdict, with no allocation and no running Slurm. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "archive.h"
#include "base/file.h"
#include "check_step.h"
#include "command/command.h"
#include "output/message.h"
#include "output/report.h"
#include "prediction.h"
#include "program/mpi.h"
#include "program/program.h"

/* What these go on to run is not on their command line as a program that we could judge. */
static const char *why_only_submitter(struct arena *arena, const struct program *program)
{
    const char *name = path_base(program_name(program));

    return text_among(name, "sbatch salloc srun")
               ? text_format(arena,
                             "%s only asks Slurm to run something else; check the srun line that "
                             "starts the program",
                             name)
               : NULL;
}

/* NULL if every program of the step was seen. */
static const char *why_unknown(struct arena *arena, const struct inspection *inspection)
{
    const char *why = NULL;

    for (size_t i = 0; i < inspection->program_count && !why; i++) {
        const struct program *program = inspection->programs[i].program;
        why = program->unknown ? program->unknown : why_only_submitter(arena, program);
    }
    return why;
}

static bool is_unknown(struct arena *arena, const struct inspection *inspection)
{
    return inspection_verdict(inspection) == ACTION_OFF && why_unknown(arena, inspection);
}

static const char *verdict_of(struct arena *arena, const struct inspection *inspection)
{
    return is_unknown(arena, inspection) ? "unknown" : prediction_verdict(inspection);
}

static void print_json(const struct invocation *invocation, const struct inspection *inspection,
                       struct strings passed_over)
{
    const struct step *step = inspection->step;
    const struct program *program = inspection->programs[0].program;
    const struct json json = command_json(invocation);

    json_add_string(json, "verdict", verdict_of(invocation->arena, inspection));
    json_add_string(json, "why_unknown", why_unknown(invocation->arena, inspection));
    json_add_string(json, "mode", mode_names[inspection->policy.mode]);
    prediction_add_findings(json, inspection);

    const struct json about_step = json_add_object(json, "step");
    json_add_string(about_step, "mpi", step->mpi);
    json_add_number(about_step, "tasks", step->tasks);
    json_add_number(about_step, "nodes", step->nodes);
    json_add_string(about_step, "process_map", step->process_map);
    json_add_strings(about_step, "passed_over", passed_over);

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

static void print_text(const struct invocation *invocation, const struct inspection *inspection,
                       struct strings passed_over)
{
    struct arena *arena = invocation->arena;
    struct text text = {.arena = arena};

    text_add(&text, "hpccheck: what srun would do on a node like this one (nothing is started)\n");
    if (passed_over.count > 0)
        report_line(&text, "ignored", "%s", strings_join(arena, passed_over, " "));
    report_inspection(&text, inspection);
    text_add(&text, messages_about_policy(arena, &inspection->policy));
    text_add(&text, messages_of_findings(arena, inspection));
    text_add(&text, messages_of_refusal(arena, inspection));
    if (is_unknown(arena, inspection))
        report_line(&text, "not seen", "%s", why_unknown(arena, inspection));
    report_line(&text, "verdict", "%s", verdict_of(arena, inspection));
    command_print(invocation, text_string(&text));
}

/* Someone who asks is told, even where the plugin would say nothing. */
static void make_talkative(struct settings *settings, struct job_options *job_options)
{
    job_options->report = true;
    if (settings->mode == MODE_OFF) {
        settings->mode = MODE_WARN;
        settings->rule_count = 0;
        job_options->has_mode = false;
    }
}

/* Two tasks are our guess for a program. A launcher runs once, and starts its own ranks. */
static const struct inspection *inspect_as_one_task(struct arena *arena,
                                                    const struct settings *settings,
                                                    const struct job_options *job_options,
                                                    const struct step *guessed)
{
    struct step *step = arena_alloc(arena, sizeof *step);

    *step = *guessed;
    step->layout = layout_even(arena, 1, 1);
    step->tasks = step->local_tasks = step->nodes = 1;
    step->process_map = NULL;
    return prediction_inspect(arena, settings, job_options, step);
}

/* Of a heterogeneous step, it shows the first of the components with the gravest verdict. */
static int give_verdict(const struct invocation *invocation, const struct check_line *line,
                        const struct settings *settings, const struct job_options *job_options,
                        const struct step *steps)
{
    struct arena *arena = invocation->arena;
    const char *start = path_real(arena, ".");
    const struct inspection *gravest = NULL;

    for (size_t i = 0; i < line->count; i++) {
        const char *directory = line->components[i].given[GIVEN_CHDIR];
        if (directory && chdir(path_from(arena, start, directory)) != 0)
            return command_fail(invocation, EX_NOINPUT, "--chdir: cannot enter %s: %s", directory,
                                strerror(errno));

        const struct inspection *inspection =
            prediction_inspect(arena, settings, job_options, &steps[i]);
        if (inspection->programs[0].program->command->is_launcher && !inspection->multi_prog &&
            !component_gives_size(&line->components[i]))
            inspection = inspect_as_one_task(arena, settings, job_options, &steps[i]);
        if (!gravest || inspection_verdict(inspection) > inspection_verdict(gravest) ||
            (inspection_verdict(gravest) == ACTION_OFF && is_unknown(arena, inspection)))
            gravest = inspection;
    }
    if (!gravest)
        return EX_SOFTWARE;
    if (invocation->json)
        print_json(invocation, gravest, line->passed_over);
    else
        print_text(invocation, gravest, line->passed_over);
    return gravest->refused ? EX_CONFIG : EX_OK;
}

static int check(const struct invocation *invocation, const struct check_line *line)
{
    struct arena *arena = invocation->arena;
    const struct installation installation = installation_find(invocation);
    const int status = archive_apply_sysroot(invocation, installation.settings);
    struct step *steps = arena_array(arena, line->count, sizeof *steps);
    struct job_options job_options;

    if (status != EX_OK)
        return status;

    const char *error = prediction_job_options(arena, &line->srun, &job_options);
    if (!error)
        error = check_steps_describe(arena, &installation, line, steps);
    if (error)
        return command_fail(invocation, EX_USAGE, "%s", error);
    make_talkative(installation.settings, &job_options);
    return give_verdict(invocation, line, installation.settings, &job_options, steps);
}

static int run(const struct invocation *typed)
{
    struct invocation invocation = *typed;
    struct check_line line = {0};
    const char *error = check_line_parse(typed->arena, typed->operands, &line);

    if (error)
        return command_fail(typed, EX_USAGE, "%s", error);

    const char *const *given = line.components[line.count - 1].given;
    if (given[GIVEN_HELP]) {
        command_print_help(typed->subcommand);
        return EX_OK;
    }
    invocation.json |= given[GIVEN_JSON] != NULL;
    invocation.config = given[GIVEN_CONFIG];
    invocation.sysroot = given[GIVEN_SYSROOT];
    return check(&invocation, &line);
}

const struct subcommand check_command = {
    "check",
    run,
    "[--sysroot=DIR] [--json] [srun] [OPTION...] [--] COMMAND...",
    "say what the plugin would do with a launch",
    .help = "Says what the plugin would do if srun started COMMAND on a node like this one. You "
            "can paste\n"
            "a whole srun line. Those of srun's options that are not listed here are ignored.\n\n"
            "  --mpi=TYPE               the PMI type (default: SLURM_MPI_TYPE, then MpiDefault)\n"
            "  -n, --ntasks=N           tasks (default: one for each node, or 2)\n"
            "  -N, --nodes=N            nodes (default: 1)\n"
            "  --ntasks-per-node=N      tasks on each node\n"
            "  --layout=COUNTS          uneven tasks on the nodes, such as 3,1 or '4(x2),1'\n"
            "  -w, --nodelist=NODES     the nodes; with -m arbitrary, each task's node\n"
            "  -F, --nodefile=FILE      the same, from a file\n"
            "  -m, --distribution=DIST  block, cyclic, plane=SIZE or arbitrary\n"
            "  -c, --cpus-per-task=N    CPUs for each task\n"
            "  --mem=SIZE               memory on each node (default: all); or --mem-per-cpu=SIZE\n"
            "  -p, --partition=NAME     for the site's rules; likewise -A, --account=NAME\n"
            "  --hpccheck=WORD,...      as for srun, and so are these:\n"
            "                           --chdir=DIR --cpu-bind=TYPE --export=LIST --input=FILE\n"
            "                           --multi-prog --propagate=LIST --task-prolog=FILE\n"
            "  --sysroot=DIR            a recorded machine, or its archive, in place of this one\n"
            "  --config=FILE            these settings in place of the installed ones\n"
            "  --json                   print JSON\n",
};
