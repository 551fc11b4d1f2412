/* Intel MPI. From 2019 on it runs on libfabric alone; before, it had DAPL, OFA and TMI. */
#include <stdlib.h>
#include <string.h>

#include "base/env.h"
#include "node/node.h"
#include "program/files.h"
#include "program/mpi.h"
#include "program/parameters.h"
#include "program/pmi.h"
#include "program/program.h"
#include "program/runtime.h"
#include "program/transport.h"
#include "runtime/libfabric.h"
#include "runtime/ucx.h"

#define PMI_LIBRARY_VARIABLE "I_MPI_PMI_LIBRARY"
#define VERSION_PREFIX "Intel(R) MPI Library "

enum {
    FIRST_RELEASE_ON_LIBFABRIC = 2019
};

enum {
    VERSION_BY_YEAR,
    VERSION_5,
    VERSION_4,
    OWN_LIBFABRIC,
    DAPL_LIBRARY,
    DAPL_STARTUP,
    DAPL_FABRIC,
    LOADS_PMIX,
};

static const char *const marks[] = {
    /* Its MPII_Version_string is MPICH's version, not its own. */
    [VERSION_BY_YEAR] = VERSION_PREFIX "20",
    [VERSION_5] = VERSION_PREFIX "5.",
    [VERSION_4] = VERSION_PREFIX "4.",
    /* Intel MPI 2021 has the first of these four, and none of the others. */
    [OWN_LIBFABRIC] = "I_MPI_OFI_LIBRARY_INTERNAL",
    [DAPL_LIBRARY] = "libdat",
    [DAPL_STARTUP] = "DAPL startup",
    [DAPL_FABRIC] = "dapl fabric",
    /* It looks this up in the library that it is told to load. */
    [LOADS_PMIX] = "PMIx_Init",
    NULL,
};

static const char *find_version(struct arena *arena, const struct marks *found)
{
    const char *version = NULL;

    for (size_t mark = VERSION_BY_YEAR; mark <= VERSION_4 && !version; mark++)
        version = mark_word(arena, marks_find(found, marks[mark]), strlen(VERSION_PREFIX));
    return version;
}

static enum tri dropped_legacy_fabrics(const char *version, const struct marks *found)
{
    if (version)
        return tri_from(strtol(version, NULL, 10) >= FIRST_RELEASE_ON_LIBFABRIC);
    if (marks_have(found, marks[OWN_LIBFABRIC]))
        return TRI_YES;
    for (size_t mark = DAPL_LIBRARY; mark <= DAPL_FABRIC; mark++)
        if (marks_have(found, marks[mark]))
            return TRI_NO;
    return TRI_UNKNOWN;
}

static enum pmi_library named_pmi_library(const struct program *program)
{
    const char *named = program_variable(program, PMI_LIBRARY_VARIABLE);

    if (!named)
        return LIBRARY_UNSET;
    /* Only MPI_Init would open it. */
    if (!program->mpi->initialised)
        return LIBRARY_UNKNOWN;

    const struct object *library = loader_peek(program->files->loader, program->files->mpi, named);
    return library ? pmi_library_kind(library) : LIBRARY_MISSING;
}

static void describe(struct arena *arena, struct program *program)
{
    const struct marks *found = &program->files->mpi_marks;
    const char *version = find_version(arena, found);
    struct mpi *mpi = program->mpi;

    if (version)
        mpi->name = text_format(arena, "%s %s", mpi->name, version);
    mpi->dropped_legacy_fabrics = dropped_legacy_fabrics(version, found);
    mpi->may_load_ucx = true;
    mpi->pmi_loader = (struct pmi_loader){
        .named = named_pmi_library(program),
        .can_load_pmix = marks_have(found, marks[LOADS_PMIX]),
        /* The older generation has other code. */
        .fails_on_uneven_layout = mpi->dropped_legacy_fabrics == TRI_YES,
    };
}

/* The fabric between nodes from I_MPI_FABRICS, such as "dapl"; NULL if it is unset. */
static const char *requested_fabric(const struct program *program)
{
    const char *fabrics = program_variable(program, "I_MPI_FABRICS");
    const char *colon = fabrics ? strchr(fabrics, ':') : NULL;

    return colon ? colon + 1 : fabrics;
}

static enum tri fallback_setting(const struct program *program)
{
    const char *value = program_variable(program, "I_MPI_FALLBACK");

    if (!value)
        value = program_variable(program, "I_MPI_FALLBACK_DEVICE");
    if (text_among_folded(value, "disable no off 0"))
        return TRI_NO;
    return text_among_folded(value, "enable yes on 1") ? TRI_YES : TRI_UNKNOWN;
}

static void choose_intel(struct transport_choice *choice)
{
    const struct program *program = choice->program;
    const char *fabric = requested_fabric(program);
    const enum tri modern = program->mpi->dropped_legacy_fabrics;
    const bool hfi1 = node_active_of(choice->node, ADAPTER_HFI1);
    const struct parameter fabrics = {"I_MPI_FABRICS", program_variable(program, "I_MPI_FABRICS")};

    choice->transport.psm2_may_be_idle = true;
    if (modern != TRI_YES && text_among_folded(fabric, "dapl ofa tmi"))
        choice->transport.legacy_fabric =
            (struct legacy_fabric){fabric, fabrics, fallback_setting(program)};
    if (text_is_folded(fabric, "shm"))
        return;
    if (modern == TRI_YES || text_is_folded(fabric, "ofi") || (modern == TRI_UNKNOWN && !fabric)) {
        const char *providers = libfabric_providers(program);
        const bool through_ucx = !providers && node_active_of(choice->node, ADAPTER_MLX5) &&
                                 env_value(program->parameters->entries, "UCX_TLS");
        libfabric_use(choice, modern == TRI_YES ? USE_FORCED : USE_DEFAULT,
                      through_ucx ? USE_NO : USE_DEFAULT);
        if (through_ucx)
            ucx_use(choice, USE_DEFAULT, true);
        /* It has taken the endpoint even when told to use TCP, and it turns multi-endpoint off
         * before libfabric can turn it on. */
        if (hfi1 && choice->transport.psm2 == USE_NO)
            choice->transport.psm2 = USE_MAYBE;
        choice->transport.psm2_through_ofi = false;
    } else if (text_among_folded(fabric, "dapl ofa")) {
        const bool falls_back = fallback_setting(program) != TRI_NO;
        transport_use_verbs(choice,
                            (struct verbs_use){falls_back ? USE_DEFAULT : USE_FORCED, "Intel MPI",
                                               fabrics, falls_back, VERBS_UNMEASURED});
    } else if (hfi1 && (!fabric || text_is_folded(fabric, "tmi"))) {
        choice->transport.psm2 = USE_DEFAULT;
    } else if (!fabric) {
        transport_use_unmeasured_verbs(choice, USE_MAYBE, "Intel MPI");
    }
    /* The two generations read the same settings differently. */
    if (modern == TRI_UNKNOWN) {
        struct transport *transport = &choice->transport;
        transport->verbs = reliance_min(transport->verbs, USE_MAYBE);
        transport->ucx = reliance_min(transport->ucx, USE_MAYBE);
        transport->ofi = reliance_min(transport->ofi, USE_MAYBE);
        transport->psm2 = hfi1 ? USE_MAYBE : USE_NO;
        transport->forced_by = NULL;
    }
}

static const char *intel_omnipath_settings(struct arena *arena, const struct program *program,
                                           const char *provider)
{
    return text_format(
        arena, "%sFI_PROVIDER=%s%s",
        program->mpi->dropped_legacy_fabrics == TRI_YES ? "" : "I_MPI_FABRICS=shm:ofi ", provider,
        program_variable(program, "I_MPI_OFI_PROVIDER")
            ? text_format(arena, " I_MPI_OFI_PROVIDER=%s", provider)
            : "");
}

static const struct object *find_ucx_caller(struct arena *arena, struct program *program)
{
    return libfabric_allows_ucx(arena, program) ? program->files->mpi : NULL;
}

static bool is_on_libfabric(const struct program *program)
{
    return program->mpi->dropped_legacy_fabrics == TRI_YES;
}

static bool names_dropped_fabric(const struct program *program)
{
    return is_on_libfabric(program) &&
           text_among_folded(requested_fabric(program), "dapl ofa tmi tcp");
}

/* Intel MPI 2021 says so itself, at start-up. */
static const struct stale_variables stale_variables[] = {
    {"I_MPI_FABRICS", names_dropped_fabric, "choose the network with FI_PROVIDER"},
    {"I_MPI_DAPL_UD I_MPI_DAPL_PROVIDER I_MPI_FALLBACK I_MPI_DEVICE", is_on_libfabric,
     "choose the network with FI_PROVIDER"},
    {0},
};

static const struct failure_text failures[] = {
    {TEXT_CAUSE,
     "fabric-absent",
     {"fabric is not available and fallback fabric is not enabled"},
     "I_MPI_FABRICS names a fabric that a node lacks",
     "unset I_MPI_FABRICS, or keep the step off that node",
     "public reports"},
    {TEXT_CAUSE,
     "memlock-hard",
     {"RLIMIT_MEMLOCK too small"},
     "the memlock limit is too low for DAPL",
     RAISE_MEMLOCK,
     "public reports"},
    {TEXT_CAUSE,
     "pmi-library",
     {"trying to free memory block that is currently involved"},
     "Intel MPI before 2019 can die like this over DAPL with Slurm's libpmi",
     "unset I_MPI_PMI_LIBRARY, and give srun --mpi=pmi2",
     "public reports"},
    {TEXT_CAUSE,
     "pmi-library",
     {"PMI2_Job_GetId returned", "PMI_Init returned", "PMIX_Init returned"},
     "the MPI's PMI library does not fit the step's PMI type",
     "give srun --mpi=pmi2, and set I_MPI_PMI_LIBRARY to Slurm's libpmi2.so"},
    {TEXT_HINT,
     "pmi-library",
     {"PMI server not found"},
     "Intel MPI found no PMI server, so each task ran alone; if the tasks are one calculation, its "
     "results are wrong",
     "give srun --mpi=pmi2, and set I_MPI_PMI_LIBRARY to Slurm's libpmi2.so",
     "Intel MPI's library"},
    {0},
};

const struct runtime intel_runtime = {
    .name = "Intel MPI",
    .failures = failures,
    .signature = {.marks = {PMI_LIBRARY_VARIABLE}, .derived_from = &mpich_runtime},
    .marks = marks,
    .variable_prefixes = "I_MPI_",
    .stale_variables = stale_variables,
    .describe = describe,
    .choose_transport = choose_intel,
    .pmi_library_variable = PMI_LIBRARY_VARIABLE,
    .pmi_protocol_variable = "I_MPI_PMI",
    .provider_variable = "I_MPI_OFI_PROVIDER",
    .find_ucx_caller = find_ucx_caller,
    .omnipath_settings = intel_omnipath_settings,
};
