#include "client.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "policy/settings_file.h"
#include "site_settings.h"
#include "slurm/variables.h"

enum {
    MAX_SUBMITTER_BYTES = 65536,
    /* The kernel takes no more than 6 MiB. */
    MAX_COMMAND_LINE_BYTES = 8 << 20,
};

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

static struct strings own_words(struct arena *arena)
{
    struct strings words = {0};
    struct file file;

    if (file_read(arena, "/proc/self/cmdline", MAX_COMMAND_LINE_BYTES, &file))
        for (size_t at = 0; at < file.size; at += strlen(file.bytes + at) + 1)
            strings_add(arena, &words, file.bytes + at);
    return words;
}

static bool may_limit_export(struct strings words)
{
    bool may = getenv("SLURM_EXPORT_ENV") || getenv("SRUN_EXPORT_ENV");

    for (size_t i = 0; i < words.count; i++)
        may |= text_starts(words.items[i], "--exp");
    return may;
}

/* The nodes get the program's arguments from Slurm, so those are left out, unless other components
 * may follow them. --multi-prog puts an argument in that was not typed. */
static void export_command(struct arena *arena, void *context)
{
    const struct strings argv = *(const struct strings *)context;
    struct strings words = own_words(arena);
    const bool is_heterogeneous = strings_has(words, ":");

    for (size_t i = argv.count; i > 1 && words.count > 1 && !is_heterogeneous &&
                                text_is(words.items[words.count - 1], argv.items[i - 1]);
         i--)
        words.count--;
    setenv(SRUN_VARIABLE_COMMAND, srun_command_encode(arena, words), 1);
    if (may_limit_export(words))
        pass_on(SRUN_VARIABLE_LIBRARY_PATH, "LD_LIBRARY_PATH");
}

void client_shorten_command(struct strings argv)
{
    arena_run(export_command, &argv);
}

/* This early, so that they reach every component of a heterogeneous step, and so that
 * SLURM_MPI_TYPE is still the user's. Names that start with SLURM_ survive --export=NONE. */
void client_export_variables(void)
{
    unsetenv(SRUN_VARIABLE_COMMAND);
    unsetenv(SRUN_VARIABLE_LIBRARY_PATH);
    arena_run(export_command, &(struct strings){0});
    pass_on(SRUN_VARIABLE_MPI, "SLURM_MPI_TYPE");
    pass_on(SRUN_VARIABLE_STEP, "SLURM_STEP_ID");
    pass_on(SRUN_VARIABLE_OPTIONS, "HPCCHECK");
    pass_on(SRUN_VARIABLE_PROLOG, "SLURM_TASK_PROLOG");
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
