#include "command/resolve.h"

#include <string.h>

#include "base/bounds.h"
#include "base/env.h"
#include "base/file.h"
#include "command/python.h"
#include "command/wrapper.h"

/* The kernel reads no more of a #! line. */
enum {
    FIRST_LINE_BYTES = 256
};

struct resolver {
    struct arena *arena;
    struct command *command;
    const struct resolve_hints *hints;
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

static struct unknown enter_script(struct resolver *resolver, struct strings words)
{
    struct command *command = resolver->command;

    if (!names_python(words))
        return (struct unknown){
            names_shell(words) ? UNKNOWN_SCRIPT : UNKNOWN_INTERPRETER,
            text_format(resolver->arena, "%s is a script, which may run anything", command->name)};
    strings_add(resolver->arena, &words, path_real(resolver->arena, command->path));
    for (size_t i = 1; i < command->argv.count; i++)
        strings_add(resolver->arena, &words, command->argv.items[i]);
    command->argv = words;
    return (struct unknown){0};
}

/* Looks at the file that command->path names. Sets *again if command->argv is now another command.
 */
static struct unknown step_inside(struct resolver *resolver, bool *again)
{
    struct arena *arena = resolver->arena;
    struct command *command = resolver->command;
    const char *base = path_base(command->argv.items[0]);
    struct unknown reason = wrapper_opaque_reason(base);

    command->is_launcher = resolver->hints->is_launcher(base);
    if (command->is_launcher)
        reason = (struct unknown){UNKNOWN_LAUNCHER, "is a launcher, which starts its own ranks"};
    if (reason.why)
        return (struct unknown){reason.kind,
                                text_format(arena, "%s %s", command->name, reason.why)};

    const struct wrapper *wrapper = wrapper_find(base);
    const struct strings interpreter = interpreter_words(arena, command->path);
    if (wrapper && (interpreter.count > 0 ? wrapper_may_be_script(wrapper)
                                          : !resolver->hints->starts_mpi(arena, command->path))) {
        strings_add(arena, &command->wrappers, base);
        *again = true;
        return unknown_if(UNKNOWN_WRAPPER, wrapper_strip(arena, wrapper, command));
    }
    if (interpreter.count > 0) {
        *again = true;
        return enter_script(resolver, interpreter);
    }
    if (python_is_interpreter(base))
        return unknown_if(UNKNOWN_INTERPRETER, python_find_mpi4py(arena, command));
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
