#include "client.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "policy/settings_file.h"
#include "site_settings.h"
#include "slurm/srunline.h"
#include "slurm/variables.h"

enum {
    MAX_SUBMITTER_BYTES = 65536
};

/* By this, sbatch and salloc hand their option down to the job's sruns. */
#define INHERITED_OPTION_VARIABLE "SLURM_SPANK__SLURM_SPANK_OPTION_hpccheck_hpccheck"

/* What the --hpccheck options have said so far. */
static struct {
    bool any;
    /* The words of those that were typed; NULL if none was. It is never freed. */
    char *typed;
    bool dry_run;
} options;

struct validation {
    const char *source;
    const char *text;
    struct strings site_arguments;
    bool valid;
};

static void validate(struct arena *arena, void *context)
{
    struct validation *validation = context;
    struct job_options job_options;
    const char *error = job_options_parse(arena, validation->text, &job_options);

    if (!error || (validation->site_arguments.count > 0 &&
                   site_settings_load(arena, validation->site_arguments)->mode == MODE_OFF))
        return;
    (void)fprintf(stderr, "hpccheck: %s: %s\n", validation->source, error);
    validation->valid = false;
}

/* The first typed option replaces an inherited one, and further ones add to it. */
static void add_typed_option(struct arena *arena, const char *text)
{
    char *earlier = options.typed;

    options.typed = strdup(job_options_join(arena, earlier, text));
    if (earlier && options.typed)
        setenv(REPEATED_OPTIONS_VARIABLE, options.typed, 1);
    else
        unsetenv(REPEATED_OPTIONS_VARIABLE);
    free(earlier);
}

static void take_option(struct arena *arena, void *context)
{
    const char *text = ((const struct validation *)context)->text;
    /* Slurm hands us that variable's very string. */
    const bool is_inherited = text && text == getenv(INHERITED_OPTION_VARIABLE);

    options.dry_run |= job_options_have_dry_run(arena, text);
    validate(arena, context);
    if (!is_inherited)
        add_typed_option(arena, text);
}

bool client_take_option(const char *argument)
{
    struct validation validation = {"--hpccheck", argument, .valid = true};

    options.any = true;
    arena_run(take_option, &validation);
    return validation.valid;
}

void client_check_variable(int count, char **arguments)
{
    struct validation validation = {
        "HPCCHECK", getenv("HPCCHECK"), {(const char **)arguments, (size_t)count}, true};

    if (options.any || !validation.text || !*validation.text)
        return;
    arena_run(validate, &validation);
    /* An optional plugin's error would be ignored. */
    if (!validation.valid)
        exit(EXIT_FAILURE);
}

bool client_option_has_dry_run(void)
{
    return options.dry_run;
}

static void pass_on(const char *name, const char *from)
{
    const char *value = getenv(from);

    setenv(name, value ? value : "", 1);
}

static void export_command(struct arena *arena, void *context)
{
    struct file cmdline;

    (void)context;
    if (file_read_start(arena, "/proc/self/cmdline", SRUNLINE_MAX_BYTES + 1, &cmdline))
        setenv(SRUN_VARIABLE_COMMAND, srunline_encode(arena, cmdline.bytes, cmdline.size), 1);
}

/* This early, so that they reach every component of a heterogeneous step, and so that
 * SLURM_MPI_TYPE is still the user's. Names that start with SLURM_ survive --export=NONE. */
void client_export_variables(void)
{
    unsetenv(SRUN_VARIABLE_COMMAND);
    arena_run(export_command, NULL);
    pass_on(SRUN_VARIABLE_MPI, "SLURM_MPI_TYPE");
    pass_on(SRUN_VARIABLE_STEP, "SLURM_STEP_ID");
    pass_on(SRUN_VARIABLE_OPTIONS, "HPCCHECK");
    pass_on(SRUN_VARIABLE_PROLOG, "SLURM_TASK_PROLOG");
    pass_on(SRUN_VARIABLE_LIBRARY_PATH, "LD_LIBRARY_PATH");
    pass_on(SRUN_VARIABLE_EXPORT, "SRUN_EXPORT_ENV");
}

static void export_submitter(struct arena *arena, void *context)
{
    const struct strings names = strings_split(arena, INHERITED_VARIABLES, " ");
    struct text settings = {.arena = arena};

    (void)context;
    for (size_t i = 0; i < names.count; i++)
        if (getenv(names.items[i]))
            text_addf(&settings, "%s=%s ", names.items[i], getenv(names.items[i]));
    /* A variable past the kernel's limit would stop the job's script from starting. */
    setenv(SUBMITTER_VARIABLE, settings.length < MAX_SUBMITTER_BYTES ? text_string(&settings) : "",
           1);
}

void client_note_submitter(void)
{
    if (getenv("SLURM_JOB_ID"))
        arena_run(export_submitter, NULL);
}

struct site_line {
    struct strings arguments;
    bool is_on;
};

static void read_site_line(struct arena *arena, void *context)
{
    struct site_line *line = context;

    line->is_on = settings_of_line(arena, line->arguments, "")->mode != MODE_OFF;
}

bool client_is_on(int count, char **arguments)
{
    struct site_line line = {{(const char **)arguments, (size_t)count}};

    arena_run(read_site_line, &line);
    return line.is_on;
}
