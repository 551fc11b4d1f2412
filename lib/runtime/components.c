#include "runtime/components.h"

#include "base/env.h"
#include "base/file.h"
#include "program/files.h"
#include "program/identify.h"
#include "program/mpi.h"
#include "program/program.h"
#include "program/runtime.h"
#include "runtime/openmpi_parameters.h"

enum {
    STATUS_INIT_FAILED = 1,
    /* From version 5 on, a framework that does not open gives MPI_ERR_UNKNOWN. */
    STATUS_UNKNOWN_ERROR = 14,
};

static bool is_built(struct arena *arena, const struct program *program, const char *framework,
                     const char *name)
{
    return strings_has(program->mpi->features, text_format(arena, "%s_%s", framework, name)) ||
           closure_exporter(program->files->closure,
                            text_format(arena, "mca_%s_%s_component", framework, name));
}

/* Versions 3 and 4 keep an sm BTL only to reject it. Version 5 gives vader that name, and takes
 * both. */
static bool is_usable(struct arena *arena, const struct program *program, const char *framework,
                      const char *name)
{
    if (!text_is(framework, "btl") || !text_among(name, "sm vader"))
        return is_built(arena, program, framework, name);
    if (openmpi_is_at_least(arena, program, "5"))
        return is_built(arena, program, framework, "sm");
    return text_is(name, "vader") ? is_built(arena, program, framework, name)
                                  : !openmpi_is_at_least(arena, program, "3");
}

static bool has_known_settings(struct arena *arena, const struct program *program)
{
    return program->mpi->runtime == &openmpi_runtime && program->mpi->initialised &&
           !program->parameters->unsure && openmpi_is_at_least(arena, program, "2");
}

/* We see only the components that lie beside the library, or that a shared library exports. */
static bool sees_all_components(struct arena *arena, const struct program *program)
{
    const struct strings settings = program->parameters->entries;
    const char *prefix = program_variable(program, "OPAL_PREFIX");

    return program->files->mpi != files_executable(program->files) &&
           (!prefix || text_starts(program->mpi->path, prefix)) &&
           !program_variable(program, "OPAL_LIBDIR") &&
           !program_variable(program, "OPAL_PKGLIBDIR") &&
           !env_value(settings, "OMPI_MCA_mca_base_component_path") &&
           !env_value(settings, "OMPI_MCA_opal_mca_base_component_path") &&
           !env_value(settings, "OMPI_MCA_mca_component_path") &&
           is_built(arena, program, "pml", "ob1") && is_built(arena, program, "btl", "self");
}

static const struct component_demand *demand_new(struct arena *arena, struct parameter setting,
                                                 const char *component, uint8_t status,
                                                 const char *doubt)
{
    struct component_demand *demand = arena_alloc(arena, sizeof *demand);

    *demand = (struct component_demand){setting, component, text_format(arena, "^%s", component),
                                        status, doubt};
    return demand;
}

static const char *unbuilt_doubt(struct arena *arena, const struct program *program)
{
    const char *home = program_variable(program, "HOME");

    if (!home || file_exists(path_from(arena, home, ".openmpi/components")))
        return "~/.openmpi/components may hold it";
    return program_holds_text(program, "OMPI_MCA_")
               ? "the program may change the setting before it starts MPI"
               : NULL;
}

void component_find_unbuilt(struct arena *arena, struct program *program)
{
    /* MPI_Init opens each of these, whichever it goes on to use. A missing MTL is not fatal. */
    static const char *const frameworks[] = {"pml", "btl", "osc"};

    if (!has_known_settings(arena, program))
        return;
    for (size_t i = 0; i < COUNT_OF(frameworks); i++) {
        const struct parameter setting = openmpi_parameter(arena, program, frameworks[i]);
        const struct strings names =
            strings_split(arena, text_starts(setting.value, "^") ? NULL : setting.value, ",");
        for (size_t j = 0; j < names.count; j++) {
            if (is_usable(arena, program, frameworks[i], names.items[j]) ||
                !sees_all_components(arena, program))
                continue;
            const uint8_t status = openmpi_is_at_least(arena, program, "5") ? STATUS_UNKNOWN_ERROR
                                                                            : STATUS_INIT_FAILED;
            program->mpi->unbuilt_component =
                demand_new(arena, setting, names.items[j], status, unbuilt_doubt(arena, program));
            return;
        }
    }
}

/* Since 4.0.6 and 4.1.1, the ucx PML wants a transport from a list, which by default holds only
 * those of verbs and of GPUs. */
static bool ucx_needs_device(struct arena *arena, const struct program *program)
{
    const bool has_list = openmpi_is_at_least(arena, program, "4.1.1") ||
                          (openmpi_is_at_least(arena, program, "4.0.6") &&
                           !openmpi_is_at_least(arena, program, "4.1"));

    return has_list && !openmpi_parameter(arena, program, "pml_ucx_tls").value &&
           !openmpi_parameter(arena, program, "osc_ucx_tls").value &&
           !env_value(program->parameters->entries, "OMPI_MCA_opal_common_ucx_tls");
}

const struct component_demand *component_needing_device(struct arena *arena,
                                                        const struct program *program)
{
    if (!has_known_settings(arena, program))
        return NULL;

    const struct parameter pml = openmpi_parameter(arena, program, "pml");
    if (!text_is(pml.value, "ucx") || !ucx_needs_device(arena, program))
        return NULL;
    return demand_new(arena, pml, "ucx", STATUS_INIT_FAILED,
                      "a vendor's build may accept other transports");
}
