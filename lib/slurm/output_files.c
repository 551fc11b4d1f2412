#include "slurm/output_files.h"

#include <glob.h>
#include <string.h>
#include <sys/stat.h>

#include "base/env.h"
#include "base/file.h"
#include "slurm/identity.h"

enum {
    MAX_FILES = 4
};

static const char digits[] = "0123456789";

static void add_literal(struct text *pattern, const char *bytes, size_t length)
{
    for (size_t i = 0; i < length; i++)
        text_addf(pattern, "%s%c", strchr("*?[\\", bytes[i]) ? "\\" : "", bytes[i]);
}

/* The ids of the job and the step, if they exist yet; and the earliest time of change that counts.
 */
struct writer {
    const char *job;
    const char *step;
    time_t since;
};

/* A pattern for glob() that matches whatever Slurm may make of the name. NULL if that is certainly
 * new, since it holds the id of a job or step that does not exist yet. */
static const char *pattern_of(struct arena *arena, const char *name, struct writer writer)
{
    const char *job = writer.job;
    /* A backslash turns the replacements off, and is dropped. */
    const bool replaces = !strchr(name, '\\');
    struct text pattern = {.arena = arena};

    for (const char *at = name; *at; at++) {
        const char *letter = at + 1 + strspn(at + 1, digits);
        if (*at != '%' || !replaces || !*letter) {
            add_literal(&pattern, at, *at != '\\');
            continue;
        }
        if ((*letter == 'J' && !writer.step) || (strchr("jJA", *letter) && !job))
            return NULL;
        if (*letter == 'J')
            text_addf(&pattern, "*%s.%s", job, writer.step);
        else if (*letter == 's' && writer.step)
            text_addf(&pattern, "%s%s", letter > at + 1 ? "*" : "", writer.step);
        else if (*letter == 'j')
            text_addf(&pattern, "%s%s", letter > at + 1 ? "*" : "", job);
        else if (strchr("nt", *letter))
            text_add(&pattern, "[0-9]*");
        else
            text_add(&pattern, *letter == '%' ? "%" : "*");
        at = letter;
    }
    return text_string(&pattern);
}

static void add_filled_files(struct arena *arena, const char *pattern, time_t since,
                             struct strings *files)
{
    glob_t found = {0};
    struct stat status;

    if (glob(pattern, GLOB_PERIOD, NULL, &found) == 0)
        for (size_t i = 0; i < found.gl_pathc && files->count < MAX_FILES; i++)
            if (stat(found.gl_pathv[i], &status) == 0 && S_ISREG(status.st_mode) &&
                status.st_size > 0 && status.st_mtime >= since)
                strings_add(arena, files, text_copy(arena, found.gl_pathv[i]));
    globfree(&found);
}

/* srun opens a file that all tasks share. The nodes open the others, in the tasks' directory. */
static void add_files_named(struct arena *arena, const char *name, struct writer writer,
                            const char *directory, struct strings *files)
{
    const bool is_file = !text_among_folded(name, "all none -") && name[strspn(name, digits)];
    const char *pattern = is_file ? pattern_of(arena, name, writer) : NULL;
    struct text base = {.arena = arena};

    if (!pattern)
        return;
    add_literal(&base, directory, directory ? strlen(directory) : 0);
    add_filled_files(arena, pattern, writer.since, files);
    if (directory)
        add_filled_files(arena, path_from(arena, text_string(&base), pattern), writer.since, files);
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

/* Empty if srun appends to its files. */
static struct strings replaced_files(struct arena *arena, const struct srunline *line,
                                     struct strings env, struct writer writer)
{
    const char *mode = setting(line, "--open-mode", env, "SLURM_OPEN_MODE");
    const char *directory = setting(line, "--chdir", env, "SLURM_REMOTE_CWD");
    struct strings names = {0};
    struct strings files = {0};

    if (text_starts(mode, "a") || text_starts(mode, "A"))
        return files;
    add_names(arena, &names, srunline_values(arena, line, "--error"), env,
              "SLURM_STDERRMODE SRUN_ERROR");
    add_names(arena, &names, srunline_values(arena, line, "--output"), env,
              "SLURM_STDOUTMODE SRUN_OUTPUT");
    for (size_t i = 0; i < names.count; i++)
        add_files_named(arena, names.items[i], writer, directory, &files);
    return files;
}

const char *output_file_at_risk(struct arena *arena, const struct srunline *line,
                                struct strings env)
{
    const struct strings files = replaced_files(
        arena, line, env, (struct writer){setting(line, "--jobid", env, "SLURM_JOB_ID")});

    return files.count > 0 ? files.items[0] : NULL;
}

struct strings output_files_written(struct arena *arena, const struct srunline *line,
                                    struct strings env, uint32_t job, uint32_t step, time_t since)
{
    if (step == PENDING_STEP)
        return (struct strings){0};
    return replaced_files(
        arena, line, env,
        (struct writer){text_format(arena, "%u", job), text_format(arena, "%u", step), since});
}
