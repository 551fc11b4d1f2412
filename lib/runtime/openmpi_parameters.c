#include "runtime/openmpi_parameters.h"

#include <string.h>

#include "base/assignments.h"
#include "base/env.h"
#include "base/file.h"
#include "program/files.h"
#include "program/mpi.h"
#include "program/program.h"
#include "program/runtime.h"

/* A line is "NAME = VALUE", or holds any number of mpirun's "--mca NAME VALUE". */
static void add_openmpi_file(struct arena *arena, struct program *program, const char *directory,
                             const char *name)
{
    const struct strings lines =
        assignment_lines(arena, parameters_read_file(arena, program->parameters, directory, name));
    struct strings settings = {0};

    for (size_t i = 0; i < lines.count; i++) {
        const char *line = lines.items[i];
        const struct strings words = strings_split(arena, line[0] == '-' ? line : NULL, " \t");
        for (size_t j = 0; j + 2 < words.count; j++)
            if (text_among(words.items[j], "-mca --mca"))
                strings_add(arena, &settings,
                            text_format(arena, MCA_PREFIX "%s=%s", words.items[j + 1],
                                        assignment_unquote(arena, words.items[j + 2])));
        if (line[0] != '-' && strchr(line, '='))
            strings_add(arena, &settings, assignment_parse(arena, MCA_PREFIX, line, "="));
        /* Settings may stand inside a block comment, which we do not follow. */
        program->parameters->unsure |= text_starts(line, "/*");
    }
    parameters_add_last_first(arena, program->parameters, settings);
}

static const char *system_directory(struct arena *arena, const struct program *program,
                                    const struct object *portability_layer, const char *prefix)
{
    const char *moved = program_variable(program, "OPAL_SYSCONFDIR");

    if (moved)
        return moved;
    if (program_variable(program, "OPAL_PREFIX"))
        prefix = program_variable(program, "OPAL_PREFIX");

    const char *in_prefix = path_from(arena, prefix, "etc");
    if (!portability_layer ||
        file_exists(path_in_root(arena, path_from(arena, in_prefix, "openmpi-mca-params.conf"))))
        return in_prefix;
    /* A distribution has moved the directory out of the prefix. */
    return mark_word(arena,
                     mark_find_in(object_section(portability_layer, ".rodata"), "/etc/openmpi"), 0);
}

/* A name may start with its project's, as in OMPI_MCA_ompi_pml, and that spelling wins. */
static void add_openmpi_variables(struct arena *arena, struct program *program)
{
    parameters_add_variables(arena, program->parameters, program_env(program), MCA_PREFIX "ompi_");
    parameters_add_variables(arena, program->parameters, program_env(program), MCA_PREFIX "opal_");
    parameters_add_variables(arena, program->parameters, program_env(program), MCA_PREFIX);
}

struct parameter openmpi_parameter(struct arena *arena, const struct program *program,
                                   const char *name)
{
    const char *project = text_starts(name, "btl") ? "opal" : "ompi";
    const char *usual = text_format(arena, MCA_PREFIX "%s", name);
    const char *full = text_format(arena, MCA_PREFIX "%s_%s", project, name);

    for (size_t i = 0; i < program->parameters->entries.count; i++) {
        const struct strings entry = {&program->parameters->entries.items[i], 1};
        if (env_get(entry, full))
            return (struct parameter){full, env_value(entry, full)};
        if (env_get(entry, usual))
            return (struct parameter){usual, env_value(entry, usual)};
    }
    return (struct parameter){usual, NULL};
}

void openmpi_read_parameters(struct arena *arena, struct program *program,
                             const struct object *portability_layer, const char *prefix)
{
    const char *system = system_directory(arena, program, portability_layer, prefix);
    const char *listed = program_variable(program, MCA_PREFIX "mca_base_param_files");

    if (!listed)
        listed = program_variable(program, MCA_PREFIX "mca_param_files");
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
        add_openmpi_file(arena, program, program_variable(program, "HOME"),
                         ".openmpi/mca-params.conf");
        add_openmpi_file(arena, program, system, "openmpi-mca-params.conf");
    }
    program->parameters->unsure |=
        env_value(program->parameters->entries, MCA_PREFIX "mca_base_envar_file_prefix") ||
        env_value(program->parameters->entries, MCA_PREFIX "mca_base_param_file_prefix");
}

bool openmpi_is_at_least(struct arena *arena, const struct program *program, const char *release)
{
    const char *name = text_format(arena, "%s %s", program->mpi->runtime->name, release);

    return strverscmp(program->mpi->name, name) >= 0;
}
