#include "runtime/libfabric.h"

#include "base/assignments.h"
#include "base/env.h"
#include "base/file.h"
#include "node/node.h"
#include "program/files.h"
#include "program/mpi.h"
#include "program/parameters.h"
#include "program/program.h"
#include "program/runtime.h"
#include "program/transport.h"
#include "runtime/ucx.h"

/* Open MPI loads libfabric only at run time. It is sought only if the job has a choice of its own
 * that the file might overrule. */
static const struct object *find_library(struct program *program)
{
    if (program->mpi->links_ofi)
        return closure_exporter(program->files->closure, "fi_getinfo");
    if (!program->mpi->may_load_ofi || !program_variable(program, "FI_PROVIDER"))
        return NULL;
    return loader_peek(program->files->loader, program->files->mpi, "libfabric.so.1");
}

/* A site may choose the providers in libfabric.conf. */
static void describe(struct arena *arena, struct program *program)
{
    const struct object *library = program->mpi->initialised ? find_library(program) : NULL;

    if (!library)
        return;

    /* The file lies in the library's sysconfdir. */
    const char *prefix = path_directory(arena, path_directory(arena, library->path));
    const bool packaged = text_among(prefix, "/ /lib /usr /usr/lib");
    const struct strings settings = assignments_parse(
        arena, parameters_read_file(arena, program->parameters, packaged ? "/" : prefix,
                                    "etc/libfabric.conf"));

    /* In this file the first line wins. */
    for (size_t i = settings.count; i-- > 0;)
        if (text_starts(settings.items[i], "FI_"))
            strings_add(arena, &program->parameters->entries, settings.items[i]);
}

/* Whether the file's FI_PROVIDER is in effect, and not the job's. */
static bool libfabric_file_decides(const struct program *program)
{
    const char *prefers = env_get(program_env(program), "FI_PREFER_SYSCONFIG");

    if (!prefers)
        prefers = env_get(program->parameters->entries, "FI_PREFER_SYSCONFIG");
    return env_value(program->parameters->entries, "FI_PROVIDER") &&
           (!env_get(program_env(program), "FI_PROVIDER") ||
            text_among_folded(prefers, "1 true yes on"));
}

const char *libfabric_provider_variable(const struct program *program)
{
    const char *own = program->mpi->runtime ? program->mpi->runtime->provider_variable : NULL;

    if (own && program_variable(program, own))
        return own;
    if (libfabric_file_decides(program))
        return NULL;
    return program_variable(program, "FI_PROVIDER") ? "FI_PROVIDER" : NULL;
}

const char *libfabric_providers(const struct program *program)
{
    const char *variable = libfabric_provider_variable(program);

    if (variable)
        return program_variable(program, variable);
    return libfabric_file_decides(program) ? env_value(program->parameters->entries, "FI_PROVIDER")
                                           : NULL;
}

bool libfabric_allows_ucx(struct arena *arena, const struct program *program)
{
    return list_allows(arena, libfabric_providers(program), "mlx ucx");
}

void libfabric_use(struct transport_choice *choice, enum reliance use, enum reliance sure)
{
    struct arena *arena = choice->arena;
    const char *variable = libfabric_provider_variable(choice->program);
    const char *list = libfabric_providers(choice->program);
    const enum reliance named = reliance_min(use, USE_DEFAULT);
    const bool alone =
        use >= USE_DEFAULT && list_names_only(arena, list, "verbs ofi_rxm ofi_rxd shm");
    /* The verbs provider withdraws if it cannot create a trial queue pair. */
    const bool has_tcp = list_allows(arena, list, "tcp sockets net");

    choice->transport.ofi = use;
    choice->transport.on_demand_paging |=
        program_variable(choice->program, "FI_VERBS_USE_ODP") != NULL;
    if (node_active_of(choice->node, ADAPTER_HFI1) && list_allows(arena, list, "psm2")) {
        choice->transport.psm2 = list_names(arena, list, "psm2") ? named : reliance_min(use, sure);
        choice->transport.psm2_through_ofi = true;
    } else if (list_names(arena, list, "mlx ucx")) {
        ucx_use(choice, reliance_min(use, USE_DEFAULT), has_tcp);
    } else if (list_names(arena, list, "verbs")) {
        transport_use_verbs(
            choice, (struct verbs_use){alone ? USE_FORCED : named,
                                       "libfabric's verbs provider",
                                       {variable ? variable : "libfabric.conf's FI_PROVIDER", list},
                                       has_tcp,
                                       VERBS_UNMEASURED});
    } else if (list_allows(arena, list, "verbs") && !node_active_of(choice->node, ADAPTER_HFI1) &&
               !node_active_of(choice->node, ADAPTER_LATER_OMNIPATH)) {
        transport_use_verbs(choice,
                            (struct verbs_use){reliance_min(use, sure), "libfabric",
                                               .falls_back_to_tcp = has_tcp, VERBS_UNMEASURED});
    }
}

static const struct failure_text failures[] = {
    {TEXT_CAUSE,
     "fabric-open",
     {"PSM3 can't open nic unit"},
     "libfabric's psm3 provider chose an interface that it cannot use",
     "export FI_PROVIDER=^psm3",
     "a public report"},
    {0},
};

const struct runtime libfabric_runtime = {
    .name = "libfabric",
    .failures = failures,
    .variable_prefixes = "FI_ PSM3_",
    .describe = describe,
};
