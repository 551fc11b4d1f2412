#include "command/resolve.h"

#include <string.h>

#include "base/bounds.h"
#include "base/env.h"
#include "base/file.h"
#include "command/python.h"
#include "command/wrapper.h"
#include "runtime/initialiser.h"

/* The kernel reads no more of a #! line. */
enum {
    FIRST_LINE_BYTES = 256
};

struct resolver {
    struct arena *arena;
    struct program *program;
    struct resolution result;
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
    const char *directory = resolver->program->directory;
    const char *listed = env_get(resolver->program->env, "PATH");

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

static bool names_python(struct strings words)
{
    for (size_t i = 0; i < words.count; i++)
        if (python_is_interpreter(path_base(words.items[i])))
            return true;
    return false;
}

/* The user's own MPI program may well be called "time". */
static bool starts_mpi(struct arena *arena, const char *path)
{
    struct object object = {0};
    struct file file;

    return file_map(arena, path, &file) &&
           object_parse(arena, (struct span){file.bytes, file.size}, &object) == OBJECT_OK &&
           initialiser_import(&object);
}

static const char *enter_script(struct resolver *resolver, struct strings words)
{
    struct program *program = resolver->program;

    if (!names_python(words))
        return text_format(resolver->arena, "%s is a script, which may run anything",
                           program->name);
    strings_add(resolver->arena, &words, path_real(resolver->arena, program->path));
    for (size_t i = 1; i < program->argv.count; i++)
        strings_add(resolver->arena, &words, program->argv.items[i]);
    program->argv = words;
    return NULL;
}

/* Looks at the file that program->path names. Returns why the program is unknown, or NULL; and
 * sets *again if program->argv is now another command. */
static const char *step_inside(struct resolver *resolver, bool *again)
{
    struct arena *arena = resolver->arena;
    struct program *program = resolver->program;
    const char *base = path_base(program->argv.items[0]);
    const char *reason = wrapper_opaque_reason(base, &program->role);

    if (reason)
        return text_format(arena, "%s %s", program->name, reason);

    const struct wrapper *wrapper = wrapper_find(base);
    const struct strings interpreter = interpreter_words(arena, program->path);
    if (wrapper && (interpreter.count > 0 ? wrapper_may_be_script(wrapper)
                                          : !starts_mpi(arena, program->path))) {
        strings_add(arena, &program->wrappers, base);
        *again = true;
        return wrapper_strip(arena, wrapper, program, &program->directory);
    }
    if (interpreter.count > 0) {
        *again = true;
        return enter_script(resolver, interpreter);
    }
    if (python_is_interpreter(base))
        return python_find_mpi4py(arena, program, &resolver->result.extension);
    return NULL;
}

struct resolution resolve_command(struct arena *arena, const struct command *command,
                                  struct program *program)
{
    struct resolver resolver = {arena, program, {0}};
    bool again = true;

    if (command->real_program) {
        program->argv = (struct strings){0};
        strings_add(arena, &program->argv, command->real_program);
    }
    for (unsigned depth = 0; again && !program->unknown; depth++) {
        const char *name = program->argv.items[0];
        const char *path = depth == 0 ? search_as_slurm(arena, program->env, name)
                                      : search_as_execvp(&resolver, name);
        again = false;
        program->name = name;
        program->path = path && file_is_executable(path) ? path : NULL;
        if (!program->path)
            program->unknown = text_format(arena, "%s is missing or not an executable file", name);
        else if (depth > MAX_WRAPPERS)
            program->unknown =
                text_format(arena, "it is past the limit of %d wrappers", MAX_WRAPPERS);
        else
            program->unknown = step_inside(&resolver, &again);
    }
    return resolver.result;
}
