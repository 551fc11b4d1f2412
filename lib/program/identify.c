#include "program/identify.h"

#include <string.h>

#include "base/bounds.h"
#include "base/file.h"
#include "base/number.h"
#include "command/command.h"
#include "command/python.h"
#include "command/resolve.h"
#include "command/script_flaws.h"
#include "program/files.h"
#include "program/initialiser.h"
#include "program/libraries.h"
#include "program/load_failure.h"
#include "program/mpi.h"
#include "program/mpi_library.h"
#include "program/pmi.h"
#include "program/program.h"
#include "program/runtime.h"

/* A section up to this size is read without asking whether it could hold anything. */
#define SMALL_SECTION_BYTES (256 * KIB)

/* hpccheck's own programs hold every runtime's marks, and are known by this one. */
static const char own_mark[] = "hpccheck's own table of marks";

static const struct mark_set *all_marks(struct arena *arena)
{
    struct strings marks = runtime_marks(arena);

    strings_add(arena, &marks, MPI_CORE_MARK);
    strings_add(arena, &marks, own_mark);
    return mark_set_new(arena, marks);
}

/* Returns NULL, or which limit the executable is past. */
static const char *scan_executable(struct arena *arena, struct program_files *files)
{
    const struct object *executable = files_executable(files);
    struct marks *marks = &files->executable_marks;
    /* Every MPI and GASNet asks for the host's name, so a dynamic program that does not has
     * neither linked in, and its constants, perhaps gigabytes, can stay unread. */
    const bool may_hold_runtime =
        !executable->interpreter || object_import(executable, "gethostname");
    const struct span sections[] = {object_section(executable, ".data"),
                                    object_section(executable, ".rodata")};

    *marks = marks_new(arena, all_marks(arena));
    for (size_t i = 0; i < COUNT_OF(sections); i++) {
        if (sections[i].size > SMALL_SECTION_BYTES && !may_hold_runtime)
            continue;
        if (sections[i].size > MAX_SECTION_BYTES)
            return text_format(arena, "%s has a section past the limit of %s", executable->path,
                               size_text(arena, MAX_SECTION_BYTES));
        marks_scan_mapped(marks, sections[i]);
    }
    if (marks_have(marks, own_mark))
        *marks = marks_new(arena, marks->set);
    return NULL;
}

static void describe_other_runtimes(struct arena *arena, struct program *program)
{
    for (const struct runtime *const *runtime = runtimes; *runtime; runtime++) {
        if (!runtime_is_mpi(*runtime) && (*runtime)->describe)
            (*runtime)->describe(arena, program);
        if ((*runtime)->describe_daemon)
            (*runtime)->describe_daemon(program);
    }
}

const char *program_describe(struct arena *arena, struct program *program)
{
    const struct object *executable = files_executable(program->files);
    const struct object *preloaded = pmi_preloaded(program->files->closure);
    struct mpi *mpi = program->mpi;

    if (preloaded)
        return text_format(arena, "the PMI library %s is preloaded", preloaded->path);

    const char *too_large = scan_executable(arena, program->files);
    mpi_library_identify(arena, program);
    if (too_large && !mpi->runtime)
        return too_large;
    /* What we did not read might be a GASNet, which changes what its MPI needs. */
    if (too_large && !mpi->doubt && !object_import(executable, "MPI_Init"))
        mpi->doubt = too_large;
    describe_other_runtimes(arena, program);
    if (mpi->runtime || program_has(program, JOINS_TASKS) || !initialiser_import(executable))
        return NULL;
    *program->libraries = (struct libraries){0};
    return "its MPI library is not one that we recognise";
}

void program_describe_python(struct arena *arena, struct program *program)
{
    struct python_call call;

    if (!python_call_of(program->command->argv, &call))
        return;
    for (const struct runtime *const *runtime = runtimes; *runtime; runtime++)
        if (text_among(python_call_name(&call), (*runtime)->python_launchers))
            (*runtime)->describe_python(arena, program, &call);
}

static bool starts_mpi(struct arena *arena, const char *path)
{
    struct object object = {0};
    struct file file;

    return file_map(arena, path, &file) &&
           object_parse(arena, (struct span){file.bytes, file.size}, &object) == OBJECT_OK &&
           initialiser_import(&object);
}

/* Returns NULL, or why the executable's libraries are unknown or would not load. */
static const char *load_executable(struct arena *arena, struct program *program,
                                   const struct command_line *line)
{
    const struct command *command = program->command;
    struct loader *loader = loader_new(arena, command->env, command->directory);
    const char *unknown = loader_run(loader, command->path);
    struct load_failure *failure = load_failure_find(arena, loader, command, line);

    *program->files = (struct program_files){loader, loader_closure(loader), .failure = failure};
    if (failure && line->real_program)
        failure->doubt = "the command runs first, and may change the library path";
    return failure ? load_fault_text(arena, &failure->fault) : unknown;
}

static const char *load(struct arena *arena, struct program *program,
                        const struct command_line *line)
{
    struct program_files *files = program->files;
    const char *unknown = load_executable(arena, program, line);

    if (!unknown && program->command->python_extension) {
        unknown = loader_add(files->loader, program->command->python_extension);
        files->closure = loader_closure(files->loader);
    }
    return unknown;
}

/* What these go on to run is unknown, but they often come from a module, and must load first. */
static bool is_python_or_launcher(const struct command *command)
{
    return command->path &&
           (command->is_launcher || python_is_interpreter(path_base(command->path)));
}

static const char *find_on_path(struct arena *arena, const char *path, const char *name)
{
    const struct strings directories = strings_split(arena, strchr(name, '/') ? NULL : path, ":");

    for (size_t i = 0; i < directories.count && i < MAX_SEARCH_DIRECTORIES; i++) {
        const char *file = path_from(arena, directories.items[i], name);
        if (file_is_executable(file))
            return file;
    }
    return NULL;
}

static void set_unknown(struct program *program, struct unknown unknown)
{
    program->unknown = unknown.why;
    program->command->unknown_kind = unknown.kind;
}

struct program *program_identify(struct arena *arena, const struct command_line *line)
{
    const struct resolve_hints hints = {runtime_is_launcher, starts_mpi, runtime_is_tuning_variable,
                                        line->tasks_per_node, runtime_is_python_launcher};
    struct program *program = program_new(arena);
    struct command *command = program->command;

    command->argv = line->argv;
    command->name = line->argv.count > 0 ? line->argv.items[0] : "";
    command->env = line->env;
    set_unknown(program, line->argv.count > 0
                             ? line->unknown
                             : (struct unknown){UNKNOWN_NOT_FOUND, "there is no command"});
    if (program->unknown)
        return program;
    if (line->real_program)
        command->argv = strings_of(arena, &line->real_program, 1);
    set_unknown(program, command_resolve(arena, command, &hints));
    if (command->is_python_launcher)
        program_describe_python(arena, program);
    if (!program->unknown)
        set_unknown(program, unknown_if(UNKNOWN_UNREADABLE, load(arena, program, line)));
    else if (is_python_or_launcher(command))
        load_executable(arena, program, line);
    else if (command->unknown_kind == UNKNOWN_NOT_FOUND)
        program->files->on_srun_path = find_on_path(arena, line->srun_path, command->name);
    if (!program->unknown)
        set_unknown(program, unknown_if(UNKNOWN_RUNTIME, program_describe(arena, program)));
    if (command->python_extension && program->mpi->initialised)
        program->mpi->doubt = "Python code that imports mpi4py need not start MPI";
    if (!program->unknown && command_only_asks(command))
        program->mpi->doubt = command_asking_doubt(arena, command);
    /* A command that loads as it stands is no script. */
    if (!line->real_program && (program->unknown || command->path != command->first_file))
        command->script_flaws = script_flaws_find(arena, command->first_file);
    return program;
}

static bool object_holds_text(const struct object *object, const char *text)
{
    const struct span sections[] = {object_section(object, ".rodata"),
                                    object_section(object, ".data")};

    for (size_t i = 0; i < COUNT_OF(sections); i++)
        if (sections[i].size > MAX_SECTION_BYTES ||
            (sections[i].size > 0 &&
             memmem(sections[i].bytes, sections[i].size, text, strlen(text))))
            return true;
    return false;
}

bool program_executable_holds_text(const struct program *program, const char *text)
{
    return object_holds_text(files_executable(program->files), text);
}

bool program_holds_text(const struct program *program, const char *text)
{
    const struct object *executable = files_executable(program->files);

    return object_holds_text(executable, text) ||
           (program->files->mpi_caller && program->files->mpi_caller != executable &&
            object_holds_text(program->files->mpi_caller, text));
}

/* The compiler leaves its options there with -g or -frecord-gcc-switches. */
const char *program_built_for(struct arena *arena, const struct program *program)
{
    static const char *const sections[] = {".GCC.command.line", ".comment", ".debug_str"};
    static const char option[] = "-march=";

    for (size_t i = 0; i < COUNT_OF(sections) && !program->unknown; i++) {
        const struct span section = object_section(files_executable(program->files), sections[i]);
        const char *name = mark_word(arena, mark_find_in(section, option), strlen(option));
        if (name && !text_among(name, "x86-64 armv8-a"))
            return name;
    }
    return NULL;
}

/* A program that has none of these, in any of its files, can become nothing else. */
static const char *const other_code_calls[] = {
    "dlopen", "dlmopen", "execve",  "execv",       "execvp",       "execvpe", "execl",
    "execlp", "execle",  "fexecve", "posix_spawn", "posix_spawnp", "system",  "popen",
};

static bool may_run_other_code(const struct program *program)
{
    const struct closure closure = program->files->closure;

    if (!files_executable(program->files)->interpreter)
        return true;
    for (size_t i = 0; i < closure.count; i++)
        for (size_t j = 0; j < COUNT_OF(other_code_calls); j++)
            if (object_import(closure.objects[i], other_code_calls[j]))
                return true;
    return false;
}

bool program_may_hide_mpi(const struct program *program)
{
    return program->unknown || (program_is_serial(program) && may_run_other_code(program));
}
