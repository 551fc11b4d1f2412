#include "runtime/parameters.h"

#include <string.h>

#include "base/bounds.h"
#include "base/env.h"
#include "base/file.h"
#include "runtime/marks.h"

/* program->parameters is searched from the front, so what takes precedence goes in first. */
static void add_all(struct arena *arena, struct strings *parameters, struct strings more)
{
    for (size_t i = 0; i < more.count; i++)
        strings_add(arena, parameters, more.items[i]);
}

static const char *without_quotes(struct arena *arena, const char *value)
{
    const size_t length = strlen(value);

    if (length >= 2 && (value[0] == '"' || value[0] == '\'') && value[length - 1] == value[0])
        return text_slice(arena, value + 1, length - 2);
    return value;
}

struct strings parameters_parse(struct arena *arena, const char *text, const char *prefix)
{
    struct strings lines = {0};
    struct strings settings = {0};

    while (text && *text) {
        const size_t length = strcspn(text, "\n");
        const size_t before_comment = strcspn(text, "#\n");
        if (memchr(text, '=', before_comment))
            strings_add(arena, &lines, text_slice(arena, text, before_comment));
        text += length + (text[length] == '\n');
    }
    for (size_t i = lines.count; i-- > 0;) {
        const char *line = lines.items[i];
        const size_t name = strcspn(line, "=");
        strings_add(arena, &settings,
                    text_format(arena, "%s%s=%s", prefix,
                                text_trim(arena, text_slice(arena, line, name)),
                                without_quotes(arena, text_trim(arena, line + name + 1))));
    }
    return settings;
}

static void add_file(struct arena *arena, struct strings *parameters, const char *directory,
                     const char *name, const char *prefix)
{
    const char *text =
        directory ? file_text(arena, path_from(arena, directory, name), MAX_PARAMETER_FILE_BYTES)
                  : NULL;

    add_all(arena, parameters, parameters_parse(arena, text, prefix));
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

void parameters_add_openmpi(struct arena *arena, struct program *program,
                            const struct object *portability_layer, const char *prefix)
{
    static const char mca[] = "OMPI_MCA_";
    const char *system = system_directory(arena, program, portability_layer, prefix);
    const char *listed = env_value(program->env, "OMPI_MCA_mca_base_param_files");
    struct strings *parameters = &program->parameters;

    if (!listed)
        listed = env_value(program->env, "OMPI_MCA_mca_param_files");
    if (text_is(listed, "none")) {
        parameters_add_variables(arena, program, mca);
        return;
    }
    add_file(arena, parameters, system, "openmpi-mca-params-override.conf", mca);
    parameters_add_variables(arena, program, mca);

    const struct strings files = strings_split(arena, listed, ",:");
    for (size_t i = 0; i < files.count; i++)
        add_file(arena, parameters, ".", files.items[i], mca);
    if (!listed) {
        add_file(arena, parameters, env_value(program->env, "HOME"), ".openmpi/mca-params.conf",
                 mca);
        add_file(arena, parameters, system, "openmpi-mca-params.conf", mca);
    }
    program->parameters_unsure = env_value(*parameters, "OMPI_MCA_mca_base_envar_file_prefix") ||
                                 env_value(*parameters, "OMPI_MCA_mca_base_param_file_prefix");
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
        add_file(arena, &program->parameters, directories[i], "ucx.conf", "");
}
