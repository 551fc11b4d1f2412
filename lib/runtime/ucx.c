#include "runtime/ucx.h"

#include "base/file.h"
#include "runtime/libfabric.h"
#include "runtime/parameters.h"
#include "runtime/transport.h"

static bool may_use_ucx(const struct mpi *mpi)
{
    return mpi->links_ucx || mpi->marks[MARK_NETMOD_UCX] || mpi->family == MPI_INTEL ||
           strings_has(mpi->components, "pml_ucx");
}

/* Open MPI and Intel MPI load UCX only at run time. NULL if this one would not. */
static const struct object *find_unlinked(struct arena *arena, struct program *program)
{
    const struct object *caller = program->mpi_object;

    if (program->mpi.family == MPI_OPEN_MPI) {
        if (!transport_openmpi_allows(arena, program, "pml", "ucx"))
            return NULL;
        /* The component may have a search path of its own. */
        const struct object *component = loader_peek(
            program->loader, caller,
            path_from(arena, path_directory(arena, caller->path), "openmpi/mca_pml_ucx.so"));
        caller = component ? component : caller;
    } else if (program->mpi.family == MPI_INTEL && !transport_ofi_allows_ucx(arena, program)) {
        return NULL;
    }
    return loader_peek(program->loader, caller, "libucp.so.0");
}

/* Older releases have no ucx.conf, and so never touch the home directory. In doubt it is read:
 * it may hold the setting that makes a refusal false. */
static bool reads_files(struct program *program, const struct object *library)
{
    const struct object *services = loader_peek(program->loader, library, "libucs.so.0");

    return !services || object_exports(services, "ucs_config_parse_config_files");
}

void ucx_describe(struct arena *arena, struct closure closure, struct program *program)
{
    /* Whether UCX is loaded at all can depend on libfabric's choice of providers. */
    libfabric_describe(arena, closure, program);
    if (!program->mpi.initialised || !may_use_ucx(&program->mpi))
        return;
    parameters_add_variables(arena, program, "UCX_");
    if (program->mpi.family == MPI_OPEN_MPI)
        parameters_add_variables(arena, program, OPENMPI_UCX_PREFIX "UCX_");

    const struct object *library = closure_exporter(closure, "ucp_init_version");
    if (!library)
        library = find_unlinked(arena, program);
    if (!library)
        return;

    const char *beside = path_directory(arena, library->path);
    /* Its transports are modules, in a directory of their own. */
    if (file_is_directory(path_from(arena, beside, "ucx")))
        program->ucx_has_verbs =
            tri_from(file_exists(path_from(arena, beside, "ucx/libuct_ib.so.0")));
    if (reads_files(program, library))
        parameters_add_ucx_files(arena, program, path_directory(arena, beside));
}
