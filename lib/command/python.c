#include "command/python.h"

#include <string.h>

#include "base/assignments.h"
#include "base/bounds.h"
#include "base/env.h"
#include "base/file.h"
#include "command/imports.h"

/* Room for the two lines that name a long path. */
enum {
    SHELL_PREAMBLE_BYTES = 1024
};

struct invocation {
    /* One of these three. */
    const char *script;
    const char *module;
    const char *code;
    struct strings arguments;
    bool ignores_environment;
    bool no_user_site;
    bool no_site;
    bool no_script_directory;
};

struct interpreter {
    /* "3.11", or NULL. */
    const char *version;
    const char *prefix;
    /* The virtual environment's root, or NULL. */
    const char *venv;
    bool sees_system;
};

bool python_is_interpreter(const char *name)
{
    const char *version = text_starts(name, "python") ? name + strlen("python") : NULL;

    return version && version[strspn(version, "0123456789.")] == '\0';
}

static void apply_flag(struct invocation *call, char flag)
{
    call->ignores_environment |= flag == 'E' || flag == 'I';
    call->no_user_site |= flag == 's' || flag == 'I';
    call->no_script_directory |= flag == 'P' || flag == 'I';
    call->no_site |= flag == 'S';
}

static bool parse_invocation(struct strings argv, struct invocation *call)
{
    for (size_t i = 1; i < argv.count; i++) {
        const char *word = argv.items[i];
        if (word[0] != '-') {
            call->script = word;
            call->arguments = strings_from(argv, i + 1);
            return true;
        }
        const size_t flags = strspn(word + 1, "bBdEiIOPqRsSuvx");
        const char option = word[1 + flags];
        for (size_t j = 1; j <= flags; j++)
            apply_flag(call, word[j]);
        if (option == '\0' && flags > 0)
            continue;
        if (option == '\0' || !strchr("cmWX", option))
            return false;
        const char *value = word + 2 + flags;
        if (*value == '\0')
            value = ++i < argv.count ? argv.items[i] : NULL;
        if (option == 'c' || option == 'm') {
            *(option == 'c' ? &call->code : &call->module) = value;
            call->arguments = strings_from(argv, value ? i + 1 : i);
            return value != NULL;
        }
    }
    return false;
}

bool python_call_of(struct strings argv, struct python_call *call)
{
    struct invocation invocation = {0};

    if (!parse_invocation(argv, &invocation) || invocation.code)
        return false;
    *call = (struct python_call){invocation.script, invocation.module, invocation.arguments};
    return true;
}

const char *python_call_name(const struct python_call *call)
{
    return call->script ? path_base(call->script) : call->module;
}

const char *python_behind_shell(struct arena *arena, const char *path)
{
    static const char start[] = "#!/bin/sh\n'''exec' ";
    static const char beside[] = "\"$(dirname -- \"$(realpath -- \"$0\")\")\"/";
    static const char end[] = " \"$0\" \"$@\"";
    struct file file;

    if (!file_read_start(arena, path, SHELL_PREAMBLE_BYTES, &file) ||
        !text_starts(file.bytes, start))
        return NULL;

    const char *word = file.bytes + strlen(start);
    const bool is_beside = text_starts(word, beside);
    word += is_beside ? strlen(beside) : 0;

    const bool is_quoted = *word == '"' || *word == '\'';
    const size_t length =
        strcspn(word + is_quoted, is_quoted ? "\"'$`\\\n" : "\"'$`\\\n \t;&|<>()*?[");
    const char *python = text_slice(arena, word + is_quoted, length);
    const char *rest = word + is_quoted + length;
    if ((is_quoted && *rest++ != *word) || !text_starts(rest, end) ||
        !(text_starts(rest + strlen(end), "\n") || text_starts(rest + strlen(end), " #")) ||
        !python_is_interpreter(path_base(python)) || is_beside == (python[0] == '/'))
        return NULL;
    return is_beside ? path_from(arena, path_directory(arena, path_real(arena, path)), python)
                     : python;
}

static const char *version_in(struct arena *arena, const char *text)
{
    const struct strings parts = strings_split(arena, text, ".");

    return parts.count >= 2 ? text_format(arena, "%s.%s", parts.items[0], parts.items[1]) : NULL;
}

/* PEP 405: a pyvenv.cfg above the executable as it was named, not as its links resolve. */
static struct interpreter describe_interpreter(struct arena *arena, const char *path)
{
    const char *real = path_real(arena, path);
    const char *root = path_from(arena, path_directory(arena, path), "..");
    const char *text =
        file_text(arena, path_from(arena, root, "pyvenv.cfg"), MAX_PARAMETER_FILE_BYTES);
    struct interpreter python = {
        .prefix = path_directory(arena, path_directory(arena, real)),
        .sees_system = true,
    };

    if (python_is_interpreter(path_base(real)))
        python.version = version_in(arena, path_base(real) + strlen("python"));
    if (!text)
        return python;

    const struct strings settings = assignments_parse(arena, text);
    const char *version = env_get(settings, "version");
    python.venv = root;
    python.sees_system = text_is_folded(env_get(settings, "include-system-site-packages"), "true");
    if (!python.version)
        python.version = version_in(arena, version ? version : env_get(settings, "version_info"));
    if (env_value(settings, "home"))
        python.prefix = path_directory(arena, env_get(settings, "home"));
    return python;
}

/* Where site.py looks, in upstream's, Red Hat's and Debian's layouts. */
static void add_site(struct arena *arena, struct strings *path, const char *prefix,
                     const char *version)
{
    static const struct {
        const char *lib;
        bool versioned;
        const char *packages;
    } layouts[] = {
        {"local/lib", true, "dist-packages"}, {"local/lib64", true, "site-packages"},
        {"lib", false, "dist-packages"},      {"lib64", true, "site-packages"},
        {"lib", true, "site-packages"},
    };

    for (size_t i = 0; i < COUNT_OF(layouts); i++)
        strings_add(arena, path,
                    text_format(arena, "%s/%s/python%s/%s", prefix, layouts[i].lib,
                                layouts[i].versioned ? version : "3", layouts[i].packages));
}

static void add_site_directories(struct arena *arena, struct strings *path, struct strings env,
                                 const struct invocation *call, const struct interpreter *python)
{
    const char *home = env_value(env, "HOME");
    const char *user_base = env_value(env, "PYTHONUSERBASE");
    const char *moved = call->ignores_environment ? NULL : env_value(env, "PYTHONHOME");

    if (python->venv)
        add_site(arena, path, python->venv, python->version);
    if (!python->sees_system)
        return;
    if (!user_base && home)
        user_base = path_from(arena, home, ".local");
    if (user_base && !call->no_user_site &&
        (call->ignores_environment || !env_value(env, "PYTHONNOUSERSITE")))
        strings_add(
            arena, path,
            text_format(arena, "%s/lib/python%s/site-packages", user_base, python->version));
    add_site(arena, path, moved ? moved : python->prefix, python->version);
}

static struct strings module_path(struct arena *arena, struct strings env, const char *directory,
                                  const struct invocation *call, const struct interpreter *python)
{
    const struct strings listed =
        strings_fields(arena, call->ignores_environment ? NULL : env_value(env, "PYTHONPATH"), ":");
    struct strings path = {0};

    if (!call->no_script_directory)
        strings_add(arena, &path,
                    call->script ? path_directory(arena, path_real(arena, call->script))
                                 : path_from(arena, directory, "."));
    for (size_t i = 0; i < listed.count; i++)
        strings_add(arena, &path,
                    path_from(arena, directory, *listed.items[i] ? listed.items[i] : "."));
    if (!call->no_site && python->version)
        add_site_directories(arena, &path, env, call, python);
    return path;
}

static bool file_imports_mpi4py(struct arena *arena, const char *path, struct strings *sources)
{
    struct file file;

    if (!file_read_start(arena, path, MAX_SCRIPT_BYTES, &file))
        return false;
    strings_add(arena, sources, path);
    return imports_package(arena, file.bytes, "mpi4py");
}

/* `python -m a.b` runs a/__init__.py, then a/b.py or a/b/__init__.py and a/b/__main__.py. */
static bool module_imports_mpi4py(struct arena *arena, struct strings path, const char *module,
                                  struct strings *sources)
{
    const struct strings names = strings_split(arena, module, ".");

    if (names.count > 0 && text_is(names.items[0], "mpi4py"))
        return true;
    for (size_t i = 0; i < path.count && sources->count == 0 && names.count > 0; i++) {
        const char *place = path.items[i];
        for (size_t j = 0; j < names.count; j++) {
            place = path_from(arena, place, names.items[j]);
            if (file_imports_mpi4py(arena, path_from(arena, place, "__init__.py"), sources))
                return true;
        }
        if (file_imports_mpi4py(arena, path_from(arena, place, "__main__.py"), sources) ||
            file_imports_mpi4py(arena, text_format(arena, "%s.py", place), sources))
            return true;
    }
    return false;
}

static bool runs_mpi4py(struct arena *arena, const struct invocation *call, struct strings path,
                        struct strings *sources)
{
    if (call->code)
        return imports_package(arena, call->code, "mpi4py");
    if (call->module)
        return module_imports_mpi4py(arena, path, call->module, sources);
    return file_imports_mpi4py(arena, call->script, sources);
}

/* Not MPI.mpich.*.so or MPI.openmpi.*.so: a wheel that holds both chooses at run time. */
static const char *extension_in(struct arena *arena, const char *package, struct strings files,
                                const char *version)
{
    const char *digits = strings_join(arena, strings_split(arena, version, "."), "");
    const char *tagged = text_format(arena, "MPI.cpython-%s", digits);

    for (size_t i = 0; i < files.count; i++)
        if (text_among(files.items[i], "MPI.so MPI.abi3.so") ||
            (text_starts(files.items[i], tagged) && text_ends(files.items[i], ".so")))
            return path_from(arena, package, files.items[i]);
    return NULL;
}

const char *python_find_mpi4py(struct arena *arena, struct command *command)
{
    const char *directory = command->directory;
    struct invocation call = {0};

    if (!parse_invocation(command->argv, &call))
        return "Python is given no script or module that we can tell";
    if (call.script)
        call.script = path_from(arena, directory, call.script);

    const struct interpreter python = describe_interpreter(arena, command->path);
    const struct strings path = module_path(arena, command->env, directory, &call, &python);
    if (!runs_mpi4py(arena, &call, path, &command->python_sources))
        return "the Python code does not import mpi4py at top level";
    for (size_t i = 0; i < path.count; i++) {
        const char *package = path_from(arena, path.items[i], "mpi4py");
        struct strings files;
        if (!file_list(arena, package, &files) || !strings_has(files, "__init__.py"))
            continue;
        command->python_extension = extension_in(arena, package, files, python.version);
        return command->python_extension
                   ? NULL
                   : text_format(arena, "%s has no one MPI module for this Python", package);
    }
    return text_format(arena, "the mpi4py of %s was not found", command->path);
}
