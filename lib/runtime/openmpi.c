#include "runtime/openmpi.h"

#include <string.h>

#include "base/env.h"
#include "base/file.h"
#include "runtime/parameters.h"

/* Beside the library: as installed from source, and as Debian lays it out. */
static const char *const component_directories[] = {"openmpi", "openmpi/lib/openmpi3", "openmpi3"};

/* The components that matter to us, for builds that link them in. */
static const char *const linked_components[] = {
    "pmix_s1",    "pmix_s2",    "pmix_cray",   "pmix_ext1x",  "pmix_ext2x",
    "pmix_ext3x", "pmix_ext4x", "pmix_pmix2x", "pmix_pmix3x", "pmix_pmix4x",
    "pml_ucx",    "pml_cm",     "pml_ob1",     "mtl_psm2",    "mtl_ofi",
    "btl_tcp",    "btl_openib", "btl_uct",     "btl_ofi",
};

bool openmpi_owns(const struct object *object)
{
    return object_exports(object, "ompi_mpi_comm_world") ||
           object_exports(object, "opal_init_util");
}

static bool links_component(struct closure closure, const struct program *program,
                            const struct object *portability_layer, const char *symbol)
{
    if (program->mpi_object == closure.objects[0])
        return object_holds(program->mpi_object, symbol);
    return object_exports(program->mpi_object, symbol) ||
           (portability_layer && object_exports(portability_layer, symbol)) ||
           (!portability_layer && closure_exporter(closure, symbol));
}

static void add_component_files(struct arena *arena, const char *beside, struct strings *components)
{
    struct strings files = {0};
    const size_t before = components->count;

    for (size_t i = 0; i < COUNT_OF(component_directories) && components->count == before; i++) {
        file_list(arena, path_from(arena, beside, component_directories[i]), &files);
        for (size_t j = 0; j < files.count; j++) {
            const char *file = files.items[j];
            if (text_starts(file, "mca_") && text_ends(file, ".so"))
                strings_add(
                    arena, components,
                    text_slice(arena, file + strlen("mca_"), strlen(file) - strlen("mca_.so")));
        }
    }
}

static struct strings find_components(struct arena *arena, struct closure closure,
                                      const struct program *program,
                                      const struct object *portability_layer, const char *beside)
{
    struct strings components = {0};

    if (program->mpi_object != closure.objects[0])
        add_component_files(arena, beside, &components);
    for (size_t i = 0; i < COUNT_OF(linked_components); i++)
        if (links_component(closure, program, portability_layer,
                            text_format(arena, "mca_%s_component", linked_components[i])))
            strings_add(arena, &components, linked_components[i]);
    return components;
}

/* Up to version 4, components speak to the launcher. Without one that fits, even one task dies. */
static struct pmi_client client_from_components(struct strings components)
{
    unsigned fits = 0;

    if (strings_has(components, "pmix_cray"))
        return (struct pmi_client){0};
    for (size_t i = 0; i < components.count; i++)
        if (text_starts(components.items[i], "pmix_ext") ||
            text_starts(components.items[i], "pmix_pmix"))
            fits = PMI_BIT(PMI_PMIX);
    if (strings_has(components, "pmix_s1"))
        return (struct pmi_client){.fits = PMI_EVERY, .description = "speaks Slurm's PMI-1"};
    /* With s2 the outcome of other types is unmeasured, so it is not called certain. */
    if (strings_has(components, "pmix_s2"))
        return (struct pmi_client){
            .fits = fits | PMI_BIT(PMI_PMI2),
            .description = fits ? "speaks only PMI-2 or PMIx" : "speaks only PMI-2",
        };
    return (struct pmi_client){
        .fits = fits,
        .aborts = fits ? PMI_EVERY & ~fits : 0,
        .description = "speaks only PMIx",
    };
}

/* The user has chosen components, or where they come from, by hand. */
static bool launch_is_rewired(const struct program *program)
{
    return env_value(program->parameters, "OMPI_MCA_mca_base_component_path") ||
           env_value(program->parameters, "OMPI_MCA_mca_component_path") ||
           text_is(env_get(program->parameters, "OMPI_MCA_ess"), "singleton") ||
           text_is(env_get(program->parameters, "OMPI_MCA_pmix"), "isolated") ||
           env_get(program->env, "FLUX_JOB_ID");
}

void openmpi_describe(struct arena *arena, struct closure closure, struct program *program)
{
    struct mpi *mpi = &program->mpi;
    const bool is_static = program->mpi_object == closure.objects[0];
    const struct object *portability_layer = closure_exporter(closure, "opal_init_util");
    const char *beside = path_directory(arena, path_real(arena, mpi->path));

    /* They lie in the home directory too, which only MPI_Init would touch. */
    if (mpi->initialised)
        parameters_add_openmpi(arena, program, portability_layer, path_directory(arena, beside));
    mpi->components = find_components(arena, closure, program, portability_layer, beside);
    mpi->client = client_from_components(mpi->components);

    const bool calls_pmix = object_import(program->mpi_object, "PMIx_Init") ||
                            (is_static && mpi->marks[MARK_HOLDS_PMIX]);
    if (!calls_pmix || (is_static && mpi->client.fits)) {
        if (launch_is_rewired(program))
            mpi->client = (struct pmi_client){0};
        return;
    }
    if (is_static && mpi->marks[MARK_HOLDS_SLURM_PMI])
        return;
    mpi->without_orte = !is_static || !object_is_stripped(program->mpi_object);
    mpi->client = (struct pmi_client){
        .fits = PMI_BIT(PMI_PMIX),
        .singletons = mpi->without_orte ? PMI_BIT(PMI_NONE) | PMI_BIT(PMI_PMI2) : 0,
        .description = "speaks only PMIx",
    };
}
