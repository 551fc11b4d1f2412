#include "client.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/file.h"
#include "coordinator.h"
#include "policy/settings_file.h"
#include "site_settings.h"
#include "slurm/srunline.h"
#include "slurm/variables.h"

static bool option_given;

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

bool client_take_option(const char *argument)
{
    struct validation validation = {"--hpccheck", argument, .valid = true};

    option_given = true;
    arena_run(validate, &validation);
    return validation.valid;
}

void client_check_variable(int count, char **arguments)
{
    struct validation validation = {
        "HPCCHECK", getenv("HPCCHECK"), {(const char **)arguments, (size_t)count}, true};

    if (option_given || !validation.text || !*validation.text)
        return;
    arena_run(validate, &validation);
    /* An optional plugin's error would be ignored. */
    if (!validation.valid)
        exit(EXIT_FAILURE);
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
}

static void open_unless_off(struct arena *arena, void *context)
{
    if (settings_of_line(arena, *(const struct strings *)context, "")->mode != MODE_OFF)
        coordinator_open();
}

void client_listen_for_refusals(int count, char **arguments)
{
    struct strings line = {(const char **)arguments, (size_t)count};

    arena_run(open_unless_off, &line);
}
