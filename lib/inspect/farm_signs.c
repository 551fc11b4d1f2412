#include "inspect/farm_signs.h"

#include <string.h>

#include "base/bounds.h"
#include "base/env.h"
#include "base/file.h"
#include "base/index.h"
#include "command/command.h"
#include "command/variables.h"
#include "program/files.h"
#include "program/identify.h"
#include "program/mpi.h"
#include "program/program.h"
#include "slurm/step.h"

/* A search for variables' names in a command line and in the text files that it names. */
struct name_search {
    struct arena *arena;
    struct strings variables;
    struct strings paths_tried;
    size_t files_read;
    /* The result: the variable, and where its name stands. */
    const char *variable;
    const char *place;
};

static bool search_bytes(struct name_search *search, const char *bytes, size_t size,
                         const char *place)
{
    for (size_t i = 0; i < search->variables.count && !search->place; i++) {
        const char *variable = search->variables.items[i];
        if (size > 0 && memmem(bytes, size, variable, strlen(variable))) {
            search->variable = variable;
            search->place = place;
        }
    }
    return search->place != NULL;
}

/* False unless it is a small text file that is still to be searched. stat() comes first, because
 * even opening a FIFO or a device can disturb its other end. Files in /proc have size 0. */
static bool read_text(struct name_search *search, const char *path, struct file *file)
{
    struct stat status;

    if (search->place || search->files_read == MAX_NAMED_FILES ||
        search->paths_tried.count == MAX_NAMED_PATHS || strings_has(search->paths_tried, path))
        return false;
    strings_add(search->arena, &search->paths_tried, path);
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0 ||
        status.st_size > MAX_SCRIPT_BYTES)
        return false;
    search->files_read++;
    return file_read(search->arena, path, MAX_SCRIPT_BYTES, file) &&
           !memchr(file->bytes, '\0', file->size);
}

static void search_file(struct name_search *search, const char *path)
{
    struct file file;

    if (read_text(search, path, &file))
        search_bytes(search, file.bytes, file.size, path);
}

/* The rest of a line after a leading `export CUDA_VISIBLE_DEVICES=VALUE` or the like. */
static const char *after_placement(struct arena *arena, const char *line)
{
    const char *at = line + strspn(line, " \t");

    at += text_starts(at, "export ") ? strlen("export ") : 0;

    const size_t name_length = strcspn(at, "=");
    if (at[name_length] != '=' || !variable_places_task(text_slice(arena, at, name_length)))
        return line;
    /* A blank ends the value, unless it stands in $(( )) or the like. */
    for (int depth = 0; *at && (depth > 0 || !strchr(" \t;&|", *at)); at++)
        depth += (strchr("({[", *at) != NULL) - (strchr(")}]", *at) != NULL);
    return at;
}

/* For a script that could not be followed. Choosing a task's GPU is still no sign. */
static void search_script(struct name_search *search, const char *path)
{
    struct file file;

    if (!read_text(search, path, &file))
        return;

    const struct strings lines = strings_split(search->arena, file.bytes, "\n");
    for (size_t i = 0; i < lines.count; i++) {
        const char *rest = after_placement(search->arena, lines.items[i]);
        search_bytes(search, rest, strlen(rest), path);
    }
}

/* An argument may name a file as FILE, --input=FILE, @FILE or -iFILE. */
static void search_named_file(struct name_search *search, const char *directory, const char *word)
{
    const char *equals = strchr(word, '=');
    const char *const names[] = {
        word[0] != '-' ? word : NULL,
        equals ? equals + 1 : NULL,
        word[0] == '@' ? word + 1 : NULL,
        word[0] == '-' && word[1] && word[1] != '-' ? word + 2 : NULL,
    };

    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (names[i] && *names[i])
            search_file(search, path_from(search->arena, directory, names[i]));
}

static void search_words(struct name_search *search, struct strings words)
{
    for (size_t i = 0; i < words.count; i++)
        search_bytes(search, words.items[i], strlen(words.items[i]), "the command line");
}

static void search_files_of(struct name_search *search, const struct program *program)
{
    /* A script is read as the program, and an ELF file is passed over as not being text. */
    if (program->unknown && program->command->path)
        search_script(search, program->command->path);
    for (size_t i = 0; i < program->command->python_sources.count; i++)
        search_file(search, program->command->python_sources.items[i]);
    for (size_t i = 1; i < program->command->argv.count; i++)
        search_named_file(search, program->command->directory, program->command->argv.items[i]);
}

static void search_standard_input(struct name_search *search, const struct step *step)
{
    const char *input = srunline_value(&step->line, "--input");

    if (input)
        search_file(search, input);
}

/* The commands of a step's ranks, behind their wrappers, without repeats. */
struct commands {
    struct arena *arena;
    const struct step *step;
    struct index *by_text;
    const struct program *items[MAX_PROGRAMS];
    size_t count;
    const char *sign;
};

/* All that tells one run of a program from another. A wrapper's own options only place the task. */
static const char *input_of(struct arena *arena, const struct program *program)
{
    struct text input = {.arena = arena};

    text_addf(&input, "%s\n", program->command->directory ? program->command->directory : "");
    for (size_t i = 0; i < program->command->overridden.count; i++) {
        const char *value = env_get(program_env(program), program->command->overridden.items[i]);
        text_addf(&input, "%s=%s\n", program->command->overridden.items[i], value ? value : "");
    }
    text_add(&input, strings_join(arena, strings_from(program->command->argv, 1), "\n"));
    return text_string(&input);
}

static const char *identity_of(struct arena *arena, const struct program *program)
{
    return program->command->path ? path_real(arena, program->command->path)
                                  : program_name(program);
}

static const char *differing_arguments(struct arena *arena, const struct program *program)
{
    return text_format(arena, "the ranks of %s get different arguments", program_name(program));
}

/* NULL if there is no command, or a sign has been found. */
static const struct program *add_command(struct commands *commands, struct strings argv)
{
    struct arena *arena = commands->arena;
    const char *text = strings_join(arena, argv, "\n");

    if (argv.count == 0 || commands->sign)
        return NULL;
    if (index_get(commands->by_text, text))
        return index_get(commands->by_text, text);
    if (commands->count == MAX_PROGRAMS) {
        commands->sign =
            text_format(arena, "the step has over %d different commands", MAX_PROGRAMS);
        return NULL;
    }

    const struct command_line line = {argv, commands->step->env,
                                      .tasks_per_node = layout_most(&commands->step->layout)};
    struct program *program = program_identify(arena, &line);
    index_put(commands->by_text, text, program);

    const char *identity = identity_of(arena, program);
    const char *input = input_of(arena, program);
    for (size_t i = 0; i < commands->count && !commands->sign; i++)
        if (!text_is(input_of(arena, commands->items[i]), input) &&
            text_is(identity_of(arena, commands->items[i]), identity))
            commands->sign = differing_arguments(arena, program);
    if (!commands->sign)
        commands->sign = program->command->task_difference;
    commands->items[commands->count++] = program;
    return program;
}

/* Two ranks of a line are enough to show what its %t and %o change. */
static void add_line(struct commands *commands, const struct step *step,
                     const struct multiprog *file, const struct multiprog_line *line)
{
    struct arena *arena = commands->arena;
    const struct program *programs[2] = {NULL, NULL};
    uint32_t ranks[COUNT_OF(programs)];
    const size_t count = multiprog_first_ranks(file, line, step->tasks, ranks, COUNT_OF(ranks));

    for (size_t i = 0; i < count; i++)
        programs[i] = add_command(
            commands, multiprog_argv(arena, file, ranks[i], strings_from(step->argv, 2)));
    if (programs[0] && programs[1] && !commands->sign &&
        !text_is(program_name(programs[0]), program_name(programs[1])))
        commands->sign = text_format(arena, "each rank has a program of its own, such as %s",
                                     program_name(programs[0]));
}

static bool is_followed_code(const struct commands *commands, const char *word)
{
    for (size_t i = 0; i < commands->count; i++)
        if (strings_has(commands->items[i]->command->shell_code, word))
            return true;
    return false;
}

/* What a script that was followed does with a variable is known, so its text is passed over. */
static void search_command_line(struct name_search *search, const struct commands *commands,
                                struct strings words)
{
    for (size_t i = 0; i < words.count; i++)
        if (!is_followed_code(commands, words.items[i]))
            search_words(search, (struct strings){words.items + i, 1});
}

/* But it may hand the variable's name to the program. */
static void search_script_results(struct name_search *search, const struct command *command)
{
    if (!command_has_script(command))
        return;

    const char *place = command->scripts.count > 0 ? command->scripts.items[0] : "the command line";
    for (size_t i = 0; i < command->argv.count; i++)
        search_bytes(search, command->argv.items[i], strlen(command->argv.items[i]), place);
    for (size_t i = 0; i < command->overridden.count; i++) {
        const char *value = env_get(command->env, command->overridden.items[i]);
        search_bytes(search, value, value ? strlen(value) : 0, place);
    }
}

/* srun's --input takes the same patterns as --output. These differ between tasks. */
static bool input_differs(const struct step *step)
{
    const char *pattern = srunline_value(&step->line, "--input");

    for (const char *at = pattern ? strchr(pattern, '%') : NULL; at; at = strchr(at + 1, '%')) {
        at += 1 + strspn(at + 1, "0123456789");
        if (*at == '\0')
            break;
        if (strchr("tnN", *at))
            return true;
    }
    return false;
}

static bool use_different_mpis(const struct program *one, const struct program *other)
{
    return program_starts_mpi(one) && program_starts_mpi(other) &&
           one->mpi->runtime != other->mpi->runtime;
}

/* A runtime that is linked into the executable brings the name with it. */
static bool executable_names_task_id(const struct program *program)
{
    return !program->unknown && program->files->mpi != files_executable(program->files) &&
           !program_has(program, JOINS_TASKS) &&
           program_executable_holds_text(program, "SLURM_PROCID");
}

static const char *sign_in_programs(const struct commands *commands)
{
    for (size_t i = 0; i < commands->count; i++) {
        const struct program *program = commands->items[i];
        if (commands->count > 1 && program_is_serial(program))
            return text_format(commands->arena, "%s never starts MPI", program_name(program));
        for (size_t j = 0; j < i; j++)
            if (use_different_mpis(commands->items[j], program))
                return "the ranks use different MPIs";
        if (executable_names_task_id(program))
            return text_format(commands->arena, "%s names SLURM_PROCID", program_name(program));
    }
    return NULL;
}

const char *farm_sign_find(struct arena *arena, const struct step *step,
                           const struct multiprog *multi_prog)
{
    struct commands commands = {arena, step, index_new(arena)};
    struct name_search search = {arena, strings_split(arena, "SLURM_PROCID SLURM_LOCALID", " ")};

    if (input_differs(step))
        return "--input gives the ranks different files";
    for (size_t i = 0; multi_prog && i < multi_prog->count && !commands.sign; i++)
        add_line(&commands, step, multi_prog, &multi_prog->lines[i]);
    if (!multi_prog)
        add_command(&commands, step->argv);
    for (size_t i = 0; i < step->line.components && step->line.components > 1; i++) {
        const struct strings command = step->line.commands[i];
        add_command(&commands, command);
        search_command_line(&search, &commands, command);
    }
    if (!commands.sign)
        commands.sign = sign_in_programs(&commands);
    if (commands.sign)
        return commands.sign;

    search_command_line(&search, &commands, step->argv);
    for (size_t i = 0; i < commands.count; i++) {
        search_script_results(&search, commands.items[i]->command);
        search_files_of(&search, commands.items[i]);
    }
    search_standard_input(&search, step);
    return search.place ? text_format(arena, "%s names %s", search.place, search.variable) : NULL;
}

const struct program *other_mpi_find(struct arena *arena, const struct step *step,
                                     const struct multiprog *multi_prog,
                                     const struct program *program)
{
    struct commands commands = {arena, step, index_new(arena)};
    const size_t count = multi_prog ? multi_prog->count : step->line.components;

    for (size_t i = 0; count > 1 && i < count && commands.count < MAX_PROGRAMS; i++) {
        /* A sign would end the search. */
        commands.sign = NULL;
        if (multi_prog)
            add_line(&commands, step, multi_prog, &multi_prog->lines[i]);
        else
            add_command(&commands, step->line.commands[i]);
    }
    for (size_t i = 0; i < commands.count; i++)
        if (use_different_mpis(commands.items[i], program))
            return commands.items[i];
    return NULL;
}

const char *variable_user_find(struct arena *arena, const struct step *step,
                               const struct program *program, const char *variable)
{
    struct name_search search = {arena, strings_split(arena, variable, " ")};

    search_words(&search, step->argv);
    for (size_t i = 0; i < program->command->scripts.count; i++)
        search_file(&search, program->command->scripts.items[i]);
    search_files_of(&search, program);
    search_standard_input(&search, step);
    if (!search.place && !program->unknown && program_holds_text(program, variable))
        return program_name(program);
    return search.place;
}

const char *node_id_user_find(struct arena *arena, const struct step *step)
{
    struct commands commands = {arena, step, index_new(arena)};
    const struct program *program = add_command(&commands, step->argv);

    return program ? variable_user_find(arena, step, program, "SLURM_NODEID") : NULL;
}
