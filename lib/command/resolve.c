#include "command/resolve.h"

#include <string.h>

#include "base/bounds.h"
#include "base/env.h"
#include "base/file.h"
#include "command/python.h"
#include "command/script.h"
#include "command/wrapper.h"

/* The kernel reads no more of a #! line. */
enum {
    FIRST_LINE_BYTES = 256
};

struct resolver {
    struct arena *arena;
    struct command *command;
    const struct resolve_hints *hints;
    size_t shell_work_done;
};

/* slurmstepd's _build_path(): even dir/name is looked up in PATH first, and the first entry that
 * is not a directory wins, executable or not. */
static const char *search_as_slurm(struct arena *arena, struct strings env, const char *name)
{
    const struct strings path =
        strings_split(arena, name[0] == '/' || name[0] == '.' ? NULL : env_get(env, "PATH"), ":");

    for (size_t i = 0; i < path.count; i++) {
        const char *file = path_from(arena, path.items[i], name);
        struct stat status;
        if (stat(file, &status) == 0 && !S_ISDIR(status.st_mode))
            return file;
    }
    return name;
}

static const char *search_as_execvp(const struct resolver *resolver, const char *name)
{
    struct arena *arena = resolver->arena;
    const char *directory = resolver->command->directory;
    const char *listed = env_get(resolver->command->env, "PATH");

    if (strchr(name, '/'))
        return path_from(arena, directory, name);

    const struct strings path = strings_fields(arena, listed ? listed : "/bin:/usr/bin", ":");
    for (size_t i = 0; i < path.count; i++) {
        const char *file = path_from(arena, directory, path_from(arena, path.items[i], name));
        if (file_is_executable(file))
            return file;
    }
    return NULL;
}

/* The words of a #! line: the interpreter, and the rest as one argument. `env -S` splits that. */
static struct strings interpreter_words(struct arena *arena, const char *path)
{
    struct strings words = {0};
    struct file start;

    if (!file_read_start(arena, path, FIRST_LINE_BYTES, &start) || !text_starts(start.bytes, "#!"))
        return words;

    const char *line =
        text_trim(arena, text_slice(arena, start.bytes + 2, strcspn(start.bytes + 2, "\n")));
    const size_t length = strcspn(line, " \t");
    const char *rest = text_trim(arena, line + length);
    strings_add(arena, &words, text_slice(arena, line, length));
    if (text_is(path_base(words.items[0]), "env") && text_starts(rest, "-S") &&
        !strpbrk(rest, "'\"\\$#")) {
        const struct strings split = strings_split(arena, rest + strlen("-S"), " \t");
        for (size_t i = 0; i < split.count; i++)
            strings_add(arena, &words, split.items[i]);
    } else if (*rest) {
        strings_add(arena, &words, rest);
    }
    return words;
}

static bool names_shell(struct strings words)
{
    for (size_t i = 0; i < words.count; i++)
        if (wrapper_opaque_reason(path_base(words.items[i])).kind == UNKNOWN_SCRIPT)
            return true;
    return false;
}

static bool names_python(struct strings words)
{
    for (size_t i = 0; i < words.count; i++)
        if (python_is_interpreter(path_base(words.items[i])))
            return true;
    return false;
}

/* Whether the file is the wrapper that its name suggests. */
static bool is_real_wrapper(const struct resolver *resolver, const struct wrapper *wrapper,
                            const char *path, struct strings interpreter)
{
    return interpreter.count > 0 ? wrapper_may_be_script(wrapper)
                                 : !resolver->hints->starts_mpi(resolver->arena, path);
}

static struct unknown add_binder(const struct resolver *resolver, const char *name)
{
    struct arena *arena = resolver->arena;
    const char *path = search_as_execvp(resolver, name);

    if (!path || !file_is_executable(path) ||
        !is_real_wrapper(resolver, wrapper_find(path_base(name)), path,
                         interpreter_words(arena, path)))
        return (struct unknown){UNKNOWN_SCRIPT,
                                text_format(arena,
                                            "%s runs %s, which is missing or is not the usual one",
                                            resolver->command->name, name)};
    strings_add(arena, &resolver->command->wrappers, path_base(name));
    return (struct unknown){0};
}

static struct unknown enter_shell(struct resolver *resolver, struct shell_call call)
{
    struct command *command = resolver->command;
    struct strings binders = {0};
    struct unknown unknown = {0};

    call.work_done = &resolver->shell_work_done;

    const char *objection =
        script_pass_through(resolver->arena, &call, resolver->hints, command, &binders);
    if (objection)
        return (struct unknown){UNKNOWN_SCRIPT,
                                text_format(resolver->arena, "%s is a %s that %s", command->name,
                                            call.script_name ? "script" : "shell", objection)};
    for (size_t i = 0; i < binders.count && !unknown.why; i++)
        unknown = add_binder(resolver, binders.items[i]);
    return unknown;
}

/* What the kernel runs for a #! line. */
static struct strings with_script(const struct resolver *resolver, struct strings words,
                                  const char *path)
{
    const struct strings argv = resolver->command->argv;

    words = strings_of(resolver->arena, words.items, words.count);
    strings_add(resolver->arena, &words, path);
    for (size_t i = 1; i < argv.count; i++)
        strings_add(resolver->arena, &words, argv.items[i]);
    return words;
}

/* The file of the shell that a #! line names, if we can follow it. Moves past an `env`. */
static const char *find_shell(const struct resolver *resolver, struct strings *words)
{
    const bool by_env = words->count > 1 && text_among(words->items[0], "/usr/bin/env /bin/env");
    const char *name = words->items[by_env];

    if (!script_knows_shell(path_base(name)) || !(by_env || name[0] == '/'))
        return NULL;

    const char *path = search_as_execvp(resolver, name);
    *words = strings_from(*words, by_env);
    return path && file_is_executable(path) ? path : NULL;
}

static struct unknown enter_script(struct resolver *resolver, struct strings words)
{
    struct command *command = resolver->command;
    const char *python = words.count == 1 && text_is(words.items[0], "/bin/sh")
                             ? python_behind_shell(resolver->arena, command->path)
                             : NULL;

    if (python)
        words = strings_of(resolver->arena, &python, 1);
    if (names_python(words)) {
        command->argv = with_script(resolver, words, path_real(resolver->arena, command->path));
        return (struct unknown){0};
    }

    const char *shell = find_shell(resolver, &words);
    if (shell)
        return enter_shell(
            resolver,
            (struct shell_call){shell, with_script(resolver, words, command->path), command->name});
    return (struct unknown){
        names_shell(words) ? UNKNOWN_SCRIPT : UNKNOWN_INTERPRETER,
        text_format(resolver->arena, "%s is a script, which may run anything", command->name)};
}

/* Returns NULL, or why the program is unknown. */
static const char *enter_python(const struct resolver *resolver)
{
    struct command *command = resolver->command;
    struct python_call call;

    command->is_python_launcher = python_call_of(command->argv, &call) &&
                                  resolver->hints->is_python_launcher(python_call_name(&call));
    return command->is_python_launcher
               ? text_format(resolver->arena, "%s starts workers, which may run anything",
                             python_call_name(&call))
               : python_find_mpi4py(resolver->arena, command);
}

/* Looks at the file that command->path names. Sets *again if command->argv is now another
 * command. */
static struct unknown step_inside(struct resolver *resolver, bool *again)
{
    struct arena *arena = resolver->arena;
    struct command *command = resolver->command;
    const char *base = path_base(command->argv.items[0]);
    struct unknown reason = wrapper_opaque_reason(base);

    if (script_knows_shell(base)) {
        *again = true;
        return enter_shell(resolver, (struct shell_call){command->path, command->argv});
    }
    if (resolver->hints->is_launcher(base)) {
        reason = (struct unknown){UNKNOWN_LAUNCHER, "is a launcher, which starts its own ranks"};
        /* A script may well give each task a job of its own to launch. */
        command->is_launcher = !command_has_script(command);
    }
    if (reason.why)
        return (struct unknown){reason.kind,
                                text_format(arena, "%s %s", command->name, reason.why)};

    const struct wrapper *wrapper = wrapper_find(base);
    const struct strings interpreter = interpreter_words(arena, command->path);
    if (wrapper && is_real_wrapper(resolver, wrapper, command->path, interpreter)) {
        strings_add(arena, &command->wrappers, base);
        *again = true;
        return unknown_if(UNKNOWN_WRAPPER, wrapper_strip(arena, wrapper, command));
    }
    if (interpreter.count > 0) {
        *again = true;
        return enter_script(resolver, interpreter);
    }
    if (python_is_interpreter(base))
        return unknown_if(UNKNOWN_INTERPRETER, enter_python(resolver));
    return (struct unknown){0};
}

struct unknown command_resolve(struct arena *arena, struct command *command,
                               const struct resolve_hints *hints)
{
    struct resolver resolver = {arena, command, hints};
    struct unknown unknown = {0};
    bool again = true;

    for (unsigned depth = 0; again && !unknown.why; depth++) {
        const char *name = command->argv.items[0];
        const char *path = depth == 0 ? search_as_slurm(arena, command->env, name)
                                      : search_as_execvp(&resolver, name);
        again = false;
        if (depth == 0)
            command->first_file = path;
        command->name = name;
        command->path = path && file_is_executable(path) ? path : NULL;
        if (!command->path)
            unknown = (struct unknown){
                UNKNOWN_NOT_FOUND,
                text_format(arena, "%s is missing or not an executable file", name)};
        else if (depth > MAX_WRAPPERS)
            unknown = (struct unknown){
                UNKNOWN_LIMIT,
                text_format(arena, "it is past the limit of %d wrappers", MAX_WRAPPERS)};
        else
            unknown = step_inside(&resolver, &again);
    }
    return unknown;
}
