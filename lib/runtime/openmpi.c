/* Open MPI: which components a build has, and the PMI that they give it. */

#include <string.h>

#include "base/env.h"
#include "base/file.h"
#include "program/files.h"
#include "program/mpi.h"
#include "program/mpi_library.h"
#include "program/program.h"
#include "program/runtime.h"
#include "runtime/components.h"
#include "runtime/failures.h"
#include "runtime/openmpi_parameters.h"
#include "runtime/openmpi_session.h"
#include "runtime/openmpi_transport.h"
#include "runtime/pmix_store.h"

enum {
    HOLDS_PMIX,
    HOLDS_SLURM_PMI1,
    HOLDS_SLURM_PMI2,
};

/* A static program has these if the PMIx library, or one of Slurm's clients, is linked in. */
static const char *const marks[] = {
    [HOLDS_PMIX] = "PMIX_SERVER_URI",
    [HOLDS_SLURM_PMI1] = "pmix_s1.c",
    [HOLDS_SLURM_PMI2] = "pmix_s2.c",
    NULL,
};

/* Beside the library: as installed from source, and as Debian lays it out. */
static const char *const component_directories[] = {"openmpi", "openmpi/lib/openmpi3", "openmpi3"};

/* The components that matter to us, for builds that link them in. */
static const char *const linked_components[] = {
    "pmix_s1",    "pmix_s2",     "pmix_cray",   "pmix_ext1x",  "pmix_ext2x", "pmix_ext3x",
    "pmix_ext4x", "pmix_pmix2x", "pmix_pmix3x", "pmix_pmix4x", "pml_ucx",    "pml_cm",
    "pml_ob1",    "mtl_psm2",    "mtl_ofi",     "btl_tcp",     "btl_openib", "btl_uct",
    "btl_ofi",    "btl_usnic",   "mtl_psm",
};

static bool openmpi_owns(const struct object *object)
{
    return object_exports(object, "ompi_mpi_comm_world") ||
           object_exports(object, "opal_init_util");
}

static bool links_component(struct closure closure, const struct program *program,
                            const struct object *portability_layer, const char *symbol)
{
    if (program->files->mpi == closure.objects[0])
        return object_holds(program->files->mpi, symbol);
    return object_exports(program->files->mpi, symbol) ||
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

    if (program->files->mpi != closure.objects[0])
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
        /* It takes this variable to mean that srun offers it a PMI server. */
        .server_variables = "SLURM_STEP_ID",
        .description = "speaks only PMIx",
    };
}

/* The user has chosen components, or where they come from, by hand. */
static bool launch_is_rewired(const struct program *program)
{
    return env_value(program->parameters->entries, "OMPI_MCA_mca_base_component_path") ||
           env_value(program->parameters->entries, "OMPI_MCA_mca_component_path") ||
           text_is(env_get(program->parameters->entries, "OMPI_MCA_ess"), "singleton") ||
           text_is(env_get(program->parameters->entries, "OMPI_MCA_pmix"), "isolated") ||
           env_get(program_env(program), "FLUX_JOB_ID");
}

static void describe_client(struct program *program, bool is_static)
{
    struct mpi *mpi = program->mpi;
    const struct marks *found = &program->files->mpi_marks;
    const bool calls_pmix = object_import(program->files->mpi, "PMIx_Init") ||
                            (is_static && marks_have(found, marks[HOLDS_PMIX]));

    mpi->client = client_from_components(mpi->features);
    if (!calls_pmix || (is_static && mpi->client.fits)) {
        if (launch_is_rewired(program))
            mpi->client = (struct pmi_client){0};
        return;
    }
    if (is_static &&
        (marks_have(found, marks[HOLDS_SLURM_PMI1]) || marks_have(found, marks[HOLDS_SLURM_PMI2])))
        return;

    /* Version 5 calls PMIx itself. In a stripped static program, a component of version 4 might. */
    const bool from_version_5 = !is_static || !object_is_stripped(program->files->mpi);
    mpi->psm2_key_variable = from_version_5 ? MCA_PREFIX "orte_precondition_transports" : NULL;
    mpi->client = (struct pmi_client){
        .fits = PMI_BIT(PMI_PMIX),
        .singletons = from_version_5 ? PMI_BIT(PMI_NONE) | PMI_BIT(PMI_PMI2) : 0,
        .description = "speaks only PMIx",
    };
}

/* Unless told otherwise, MPI_Init brings every rank's data to each node's store. */
static bool collects_data(const struct program *program)
{
    return !text_among_folded(
        env_value(program->parameters->entries, MCA_PREFIX "pmix_base_collect_data"),
        "0 f false n no disabled");
}

static void describe(struct arena *arena, struct program *program)
{
    struct mpi *mpi = program->mpi;
    const struct closure closure = program->files->closure;
    const struct object *portability_layer = closure_exporter(closure, "opal_init_util");
    const char *beside = path_directory(arena, path_real(arena, mpi->path));

    mpi_library_add_version(arena, program, "ompi_version_string");
    /* They lie in the home directory too, which only MPI_Init would touch. */
    if (mpi->initialised)
        openmpi_read_parameters(arena, program, portability_layer, path_directory(arena, beside));
    mpi->features = find_components(arena, closure, program, portability_layer, beside);
    mpi->may_load_ucx = strings_has(mpi->features, "pml_ucx");
    mpi->may_load_ofi = strings_has(mpi->features, "mtl_ofi");
    component_find_unbuilt(arena, program);
    describe_client(program, program->files->mpi == files_executable(program->files));
    if (mpi->initialised && collects_data(program))
        mpi->faulty_pmix_client = pmix_store_faulty_client(arena, program);
}

const struct runtime openmpi_runtime = {
    .name = "Open MPI",
    .signature = {.marks = {"ompi_mpi_init"},
                  .symbols = {"ompi_mpi_comm_world"},
                  .symbols_are_conclusive = true},
    .marks = marks,
    .failures = openmpi_failures,
    .variable_prefixes = MCA_PREFIX " MPI_UCX_",
    .describe = describe,
    .choose_transport = openmpi_choose_transport,
    .launchers = "mpirun.openmpi mpiexec.openmpi orterun prterun oshrun",
    .daemons = "orted prted prte",
    .launch = {"Open MPI's mpirun", PMI_PMIX, "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK",
               "OMPI_COMM_WORLD_LOCAL_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK",
               .discards_daemon_output = true, .unbind_option = "--bind-to none",
               .newer_launchers = "prterun prted prte"},
    .find_session = openmpi_find_session,
    .owns = openmpi_owns,
    .ucx_prefix = "MPI_",
    .find_ucx_caller = openmpi_find_ucx_caller,
    .omnipath_settings = openmpi_omnipath_settings,
    .psm2_escape = {MCA_PREFIX "pml", "ob1"},
};
