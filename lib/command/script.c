#include "command/script.h"

#include <errno.h>
#include <string.h>

#include "base/env.h"
#include "base/file.h"
#include "base/index.h"
#include "base/number.h"
#include "command/passage.h"
#include "command/shell_run.h"

/* With one of these, the shell reads the script in another way. */
static const char *const startup_variables[] = {"IFS", "OPTIND"};
static const char *const bash_startup_variables[] = {
    "SHELLOPTS",       "BASHOPTS",       "BASH_COMPAT",   "EXECIGNORE",
    "POSIXLY_CORRECT", "POSIX_PEDANTIC", "BASH_XTRACEFD",
};

enum {
    /* Bash starts its count again from here. */
    HIGHEST_SHELL_LEVEL = 999,
    /* Parsing a byte counts as expanding this many. */
    PARSING_COST = 16,
};

struct script {
    /* One of these two: a file, or the argument of -c. */
    const char *file;
    const char *code;
};

bool script_knows_shell(const char *name)
{
    return text_among(name, "sh bash dash");
}

static void object_to_variables(struct shell *shell, const char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (env_get(shell->command->env, names[i]))
            shell_object(shell, "starts with %s set, which can change what it does", names[i]);
}

/* bash -c reads ~/.bashrc if it takes itself for the first shell of an ssh login. */
static bool may_read_bashrc(struct strings env)
{
    const uint64_t level = number_or(env_get(env, "SHLVL"), 0);

    return (env_get(env, "SSH_CLIENT") || env_get(env, "SSH2_CLIENT")) &&
           (level == 0 || level >= HIGHEST_SHELL_LEVEL);
}

/* Lmod and Environment Modules have every bash run their own file, which only defines `module`.
 * But with no MODULEPATH, the second takes the shell for a new login, and loads the site's modules.
 */
static bool is_module_startup_file(struct arena *arena, struct strings env, const char *file)
{
    const char *home = env_value(env, "MODULESHOME");

    if (!home || !env_value(env, "MODULEPATH") || file[0] != '/')
        return false;

    const char *own = path_from(arena, home, "init/bash");
    return text_is(file, own) || text_is(path_real(arena, file), path_real(arena, own));
}

static void check_environment(struct shell *shell, const struct script *script, const char *name)
{
    /* Under the name sh, bash reads no file before the script. */
    const bool reads_startup_files = shell->is_bash && !text_is(path_base(name), "sh");
    const struct strings env = shell->command->env;
    const char *path = env_value(env, "PATH");

    object_to_variables(shell, startup_variables, COUNT_OF(startup_variables));
    if (shell->is_bash)
        object_to_variables(shell, bash_startup_variables, COUNT_OF(bash_startup_variables));
    if (reads_startup_files && env_value(env, "BASH_ENV") &&
        !is_module_startup_file(shell->arena, env, env_value(env, "BASH_ENV")))
        shell_object(shell, "first runs the file that BASH_ENV names");
    if (reads_startup_files && script->code && may_read_bashrc(env))
        shell_object(shell, "may read ~/.bashrc first, since SSH_CLIENT is set and SHLVL is not");
    /* Each shell has a default of its own; bash expands "~", and dash gives "%" a meaning. */
    if (!path || strpbrk(path, "~%"))
        shell_object(shell, "has a PATH that is missing, or that shells read in their own ways");
}

/* Bash exports a function as BASH_FUNC_name%%, and once did as BASH_FUNC_name() or name. */
static struct strings exported_functions(struct arena *arena, struct strings env)
{
    struct strings names = {0};

    for (size_t i = 0; i < env.count; i++) {
        const char *entry = env.items[i];
        if (!text_starts(strchr(entry, '='), "=() {"))
            continue;
        entry += text_starts(entry, "BASH_FUNC_") ? strlen("BASH_FUNC_") : 0;
        strings_add(arena, &names, text_slice(arena, entry, strcspn(entry, "%(=")));
    }
    return names;
}

/* `sh` is a link to the real one. */
static void identify_shell(struct shell *shell, const char *path)
{
    const char *real = path_base(path_real(shell->arena, path));
    struct file start;

    shell->is_bash = text_is(real, "bash");
    if (!text_among(real, "bash dash") || !file_read_start(shell->arena, path, 4, &start) ||
        !text_is(start.bytes, "\177ELF"))
        shell_object(shell, "is run by %s, which is neither bash nor dash", path);
    if (shell->is_bash)
        shell->functions = exported_functions(shell->arena, shell->command->env);
}

static struct script read_command_line(struct shell *shell, struct strings argv)
{
    size_t next = shell_take_options(shell, argv, 1);
    const char *word = next < argv.count ? argv.items[next] : "";
    const size_t letters = word[0] == '-' ? strspn(word + 1, "eux") : 0;
    const bool has_code = word[0] == '-' && text_is(word + 1 + letters, "c");

    if (has_code) {
        const char *options = text_slice(shell->arena, word, 1 + letters);
        next += letters == 0 || shell_take_options(shell, (struct strings){&options, 1}, 0) == 1;
    }
    if (next == argv.count) {
        shell_object(shell, "reads its commands from standard input");
        return (struct script){0};
    }
    word = argv.items[next];
    if (strspn(word, "-+") > 0)
        shell_object(shell, "has the option %s", word);
    /* After the code comes $0. */
    for (size_t i = next + 1 + has_code; i < argv.count; i++)
        strings_add(shell->arena, &shell->run.arguments, shell_import(argv.items[i]));
    return (struct script){.file = has_code ? NULL : word, .code = has_code ? word : NULL};
}

static const char *read_source(struct shell *shell, const struct script *script)
{
    struct file file = {script->code, script->code ? strlen(script->code) : 0};
    const bool was_read =
        script->code || file_read(shell->arena, script->file, MAX_SHELL_BYTES, &file);

    if (was_read ? file.size > MAX_SHELL_BYTES : errno == EFBIG)
        shell_object(shell, "is past the limit of %s", size_text(shell->arena, MAX_SHELL_BYTES));
    else if (!was_read)
        shell_object(shell, "cannot read %s", script->file);
    else if (memchr(file.bytes, '\0', file.size))
        shell_object(shell, "is not text");
    /* The kernel does not take it for the end of a #! line either. */
    else if (file.bytes[strcspn(file.bytes, "\r\n")] == '\r')
        shell_object(shell, "has CRLF line ends");
    return file.bytes;
}

static const char *objection_text(const struct shell *shell, const struct script *script)
{
    const struct shell_objection *objection = &shell->objection;

    if (objection->line == 0 || (script->code && !strchr(script->code, '\n')))
        return objection->clause;
    return text_format(shell->arena, "%s (line %u)", objection->clause, objection->line);
}

const char *script_pass_through(struct arena *arena, const struct shell_call *call,
                                const struct resolve_hints *hints, struct command *command,
                                struct strings *binders)
{
    struct shell *shell = arena_alloc(arena, sizeof *shell);
    const struct shell_command *commands = NULL;
    const char *source = NULL;
    struct passage passage = {0};

    *shell = (struct shell){arena, command, hints, .work_done = *call->work_done,
                            .inherited = index_new(arena)};
    identify_shell(shell, call->path);

    struct script script = read_command_line(shell, call->argv);
    const char *name = script.code ? text_format(arena, "%s -c", path_base(call->argv.items[0]))
                       : call->script_name ? call->script_name
                                           : script.file;
    if (script.file && !call->script_name)
        script.file = path_from(arena, command->directory, script.file);
    check_environment(shell, &script, call->argv.items[0]);
    if (!shell->objection.clause)
        source = read_source(shell, &script);
    if (!shell->objection.clause && shell_spend(shell, strlen(source) * PARSING_COST))
        commands = shell_parse(arena, source, shell->is_bash, &shell->objection);
    if (!shell->objection.clause)
        passage = passage_find(shell, commands);
    *call->work_done = shell->work_done;
    if (shell->objection.clause)
        return objection_text(shell, &script);

    passage_apply(shell, &passage, name, command);
    strings_add(arena, &command->wrappers, name);
    if (script.code)
        strings_add(arena, &command->shell_code, script.code);
    else
        strings_add(arena, &command->scripts, script.file);
    *binders = passage.binders;
    return NULL;
}
