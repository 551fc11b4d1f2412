#include "runtime/parameters.h"

#include <string.h>

#include "base/bounds.h"
#include "base/env.h"
#include "base/file.h"
#include "runtime/marks.h"

#define MCA_PREFIX "OMPI_MCA_"

/* program->parameters is searched from the front, so what takes precedence goes in first. In a
 * file, that is the last line. */
static void add_last_first(struct arena *arena, struct program *program, struct strings settings)
{
    for (size_t i = settings.count; i-- > 0;)
        strings_add(arena, &program->parameters, settings.items[i]);
}

static const char *without_quotes(struct arena *arena, const char *value)
{
    const size_t length = strlen(value);

    if (length >= 2 && (value[0] == '"' || value[0] == '\'') && value[length - 1] == value[0])
        return text_slice(arena, value + 1, length - 2);
    return value;
}

static const char *text_of(struct arena *arena, const char *directory, const char *name)
{
    return directory ? file_text(arena, path_from(arena, directory, name), MAX_PARAMETER_FILE_BYTES)
                     : NULL;
}

static struct strings lines_of(struct arena *arena, const char *text)
{
    struct strings lines = {0};

    while (text && *text) {
        const size_t length = strcspn(text, "\n");
        const size_t before_comment = strcspn(text, "#\n");
        if (before_comment > 0)
            strings_add(arena, &lines, text_trim(arena, text_slice(arena, text, before_comment)));
        text += length + (text[length] == '\n');
    }
    return lines;
}

/* The line as PREFIXNAME=VALUE, split at the first of `separators`; NULL if it has none. */
static const char *setting_of(struct arena *arena, const char *prefix, const char *line,
                              const char *separators)
{
    const size_t name = strcspn(line, separators);

    if (!line[name])
        return NULL;
    return text_format(arena, "%s%s=%s", prefix, text_trim(arena, text_slice(arena, line, name)),
                       without_quotes(arena, text_trim(arena, line + name + 1)));
}

struct strings parameters_parse(struct arena *arena, const char *text, const char *prefix)
{
    const struct strings lines = lines_of(arena, text);
    struct strings settings = {0};

    for (size_t i = lines.count; i-- > 0;)
        if (strchr(lines.items[i], '='))
            strings_add(arena, &settings, setting_of(arena, prefix, lines.items[i], "="));
    return settings;
}

/* A line is "NAME = VALUE", or holds any number of mpirun's "--mca NAME VALUE". */
static void add_openmpi_file(struct arena *arena, struct program *program, const char *directory,
                             const char *name)
{
    const struct strings lines = lines_of(arena, text_of(arena, directory, name));
    struct strings settings = {0};

    for (size_t i = 0; i < lines.count; i++) {
        const char *line = lines.items[i];
        const struct strings words = strings_split(arena, line[0] == '-' ? line : NULL, " \t");
        for (size_t j = 0; j + 2 < words.count; j++)
            if (text_among(words.items[j], "-mca --mca"))
                strings_add(arena, &settings,
                            text_format(arena, MCA_PREFIX "%s=%s", words.items[j + 1],
                                        without_quotes(arena, words.items[j + 2])));
        if (line[0] != '-' && strchr(line, '='))
            strings_add(arena, &settings, setting_of(arena, MCA_PREFIX, line, "="));
        /* Settings may stand inside a block comment, which we do not follow. */
        program->parameters_unsure |= text_starts(line, "/*");
    }
    add_last_first(arena, program, settings);
}

/* A semicolon starts a comment at the start of a line, or after white space. */
static const char *without_ini_comment(struct arena *arena, const char *line)
{
    for (const char *at = strchr(line, ';'); at; at = strchr(at + 1, ';'))
        if (at == line || at[-1] == ' ' || at[-1] == '\t')
            return text_slice(arena, line, (size_t)(at - line));
    return line;
}

/* An INI file. A line such as "CPU model=Grace" confines the rest of its section to such nodes. */
static void add_ucx_file(struct arena *arena, struct program *program, const char *directory)
{
    const struct strings lines = lines_of(arena, text_of(arena, directory, "ucx.conf"));
    struct strings settings = {0};
    bool confined = false;

    for (size_t i = 0; i < lines.count; i++) {
        const char *line = without_ini_comment(arena, lines.items[i]);
        const char *setting = setting_of(arena, "", line, "=:");
        if (line[0] == '[') {
            confined = false;
        } else if (setting && !strstr(setting, "UCX_")) {
            confined = true;
        } else if (setting) {
            strings_add(arena, &settings, setting);
            program->parameters_unsure |=
                confined && (strstr(setting, "UCX_TLS=") || strstr(setting, "UCX_NET_DEVICES="));
        }
    }
    add_last_first(arena, program, settings);
}

void parameters_add_variables(struct arena *arena, struct program *program, const char *prefix)
{
    for (size_t i = 0; i < program->env.count; i++)
        if (text_starts(program->env.items[i], prefix))
            strings_add(arena, &program->parameters, program->env.items[i]);
}

static const char *system_directory(struct arena *arena, const struct program *program,
                                    const struct object *portability_layer, const char *prefix)
{
    const char *moved = env_value(program->env, "OPAL_SYSCONFDIR");

    if (moved)
        return moved;
    if (env_value(program->env, "OPAL_PREFIX"))
        prefix = env_value(program->env, "OPAL_PREFIX");

    const char *in_prefix = path_from(arena, prefix, "etc");
    if (!portability_layer || file_exists(path_from(arena, in_prefix, "openmpi-mca-params.conf")))
        return in_prefix;
    const struct marks marks = marks_of(portability_layer);
    return marks_word(arena, &marks, MARK_SYSTEM_PARAMETERS, 0);
}

/* A name may start with its project's, as in OMPI_MCA_ompi_pml, and that spelling wins. */
static void add_openmpi_variables(struct arena *arena, struct program *program)
{
    parameters_add_variables(arena, program, MCA_PREFIX "ompi_");
    parameters_add_variables(arena, program, MCA_PREFIX "opal_");
    parameters_add_variables(arena, program, MCA_PREFIX);
}

struct parameter parameters_openmpi(struct arena *arena, const struct program *program,
                                    const char *project, const char *name)
{
    const char *usual = text_format(arena, MCA_PREFIX "%s", name);
    const char *full = text_format(arena, MCA_PREFIX "%s_%s", project, name);

    for (size_t i = 0; i < program->parameters.count; i++) {
        const struct strings entry = {&program->parameters.items[i], 1};
        if (env_get(entry, full))
            return (struct parameter){full, env_value(entry, full)};
        if (env_get(entry, usual))
            return (struct parameter){usual, env_value(entry, usual)};
    }
    return (struct parameter){usual, NULL};
}

void parameters_add_openmpi(struct arena *arena, struct program *program,
                            const struct object *portability_layer, const char *prefix)
{
    const char *system = system_directory(arena, program, portability_layer, prefix);
    const char *listed = env_value(program->env, MCA_PREFIX "mca_base_param_files");

    if (!listed)
        listed = env_value(program->env, MCA_PREFIX "mca_param_files");
    if (text_is(listed, "none")) {
        add_openmpi_variables(arena, program);
        return;
    }
    add_openmpi_file(arena, program, system, "openmpi-mca-params-override.conf");
    add_openmpi_variables(arena, program);

    const struct strings files = strings_split(arena, listed, ",:");
    for (size_t i = 0; i < files.count; i++)
        add_openmpi_file(arena, program, ".", files.items[i]);
    if (!listed) {
        add_openmpi_file(arena, program, env_value(program->env, "HOME"),
                         ".openmpi/mca-params.conf");
        add_openmpi_file(arena, program, system, "openmpi-mca-params.conf");
    }
    program->parameters_unsure |=
        env_value(program->parameters, MCA_PREFIX "mca_base_envar_file_prefix") ||
        env_value(program->parameters, MCA_PREFIX "mca_base_param_file_prefix");
}

void parameters_add_ucx_files(struct arena *arena, struct program *program, const char *prefix)
{
    const char *etc = path_from(arena, prefix, "etc");
    const char *const directories[] = {
        ".",
        env_value(program->env, "UCX_CONFIG_DIR"),
        env_value(program->env, "HOME"),
        etc,
        path_from(arena, etc, "ucx"),
        "/etc/ucx",
    };

    for (size_t i = 0; i < COUNT_OF(directories); i++)
        add_ucx_file(arena, program, directories[i]);
}
