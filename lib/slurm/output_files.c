#include "slurm/output_files.h"

#include <glob.h>
#include <string.h>
#include <sys/stat.h>

#include "base/env.h"
#include "base/file.h"

static const char digits[] = "0123456789";

static void add_literal(struct text *pattern, const char *bytes, size_t length)
{
    for (size_t i = 0; i < length; i++)
        text_addf(pattern, "%s%c", strchr("*?[\\", bytes[i]) ? "\\" : "", bytes[i]);
}

/* A pattern for glob() that matches whatever Slurm may make of the name. NULL if that is certainly
 * new, since it holds the id of a job or step that does not exist yet. */
static const char *pattern_of(struct arena *arena, const char *name, const char *job)
{
    /* A backslash turns the replacements off, and is dropped. */
    const bool replaces = !strchr(name, '\\');
    struct text pattern = {.arena = arena};

    for (const char *at = name; *at; at++) {
        const char *letter = at + 1 + strspn(at + 1, digits);
        if (*at != '%' || !replaces || !*letter) {
            add_literal(&pattern, at, *at != '\\');
            continue;
        }
        if (*letter == 'J' || (strchr("jA", *letter) && !job))
            return NULL;
        if (*letter == 'j')
            text_addf(&pattern, "%s%s", letter > at + 1 ? "*" : "", job);
        else if (strchr("nt", *letter))
            text_add(&pattern, "[0-9]*");
        else
            text_add(&pattern, *letter == '%' ? "%" : "*");
        at = letter;
    }
    return text_string(&pattern);
}

static const char *first_filled_file(struct arena *arena, const char *pattern)
{
    const char *file = NULL;
    glob_t found = {0};
    struct stat status;

    if (glob(pattern, GLOB_PERIOD, NULL, &found) == 0)
        for (size_t i = 0; i < found.gl_pathc && !file; i++)
            if (stat(found.gl_pathv[i], &status) == 0 && S_ISREG(status.st_mode) &&
                status.st_size > 0)
                file = text_copy(arena, found.gl_pathv[i]);
    globfree(&found);
    return file;
}

/* srun opens a file that all tasks share. The nodes open the others, in the tasks' directory. */
static const char *file_named(struct arena *arena, const char *name, const char *job,
                              const char *directory)
{
    const bool is_file = !text_among_folded(name, "all none -") && name[strspn(name, digits)];
    const char *pattern = is_file ? pattern_of(arena, name, job) : NULL;
    struct text base = {.arena = arena};

    if (!pattern)
        return NULL;
    add_literal(&base, directory, directory ? strlen(directory) : 0);

    const char *file = first_filled_file(arena, pattern);
    return file ? file : first_filled_file(arena, path_from(arena, text_string(&base), pattern));
}

static const char *setting(const struct srunline *line, const char *option, struct strings env,
                           const char *variable)
{
    const char *typed = srunline_value(line, option);

    return typed ? typed : env_value(env, variable);
}

/* Each component of a heterogeneous step may name its own. */
static void add_names(struct arena *arena, struct strings *names, struct strings typed,
                      struct strings env, const char *variables)
{
    const struct strings defaults = strings_split(arena, typed.count > 0 ? NULL : variables, " ");

    for (size_t i = 0; i < typed.count; i++)
        strings_add(arena, names, typed.items[i]);
    for (size_t i = 0; i < defaults.count; i++)
        if (env_value(env, defaults.items[i]))
            strings_add(arena, names, env_value(env, defaults.items[i]));
}

const char *output_file_at_risk(struct arena *arena, const struct srunline *line,
                                struct strings env)
{
    const char *mode = setting(line, "--open-mode", env, "SLURM_OPEN_MODE");
    const char *job = setting(line, "--jobid", env, "SLURM_JOB_ID");
    const char *directory = setting(line, "--chdir", env, "SLURM_REMOTE_CWD");
    struct strings names = {0};
    const char *file = NULL;

    if (text_starts(mode, "a") || text_starts(mode, "A"))
        return NULL;
    add_names(arena, &names, srunline_values(arena, line, "--output"), env,
              "SLURM_STDOUTMODE SRUN_OUTPUT");
    add_names(arena, &names, srunline_values(arena, line, "--error"), env,
              "SLURM_STDERRMODE SRUN_ERROR");
    for (size_t i = 0; i < names.count && !file; i++)
        file = file_named(arena, names.items[i], job, directory);
    return file;
}
