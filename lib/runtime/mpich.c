#include "runtime/mpich.h"

#include "base/env.h"
#include "base/file.h"
#include "command/command.h"
#include "node/node.h"
#include "program/files.h"
#include "program/libraries.h"
#include "program/mpi.h"
#include "program/mpi_library.h"
#include "program/pmi.h"
#include "program/program.h"
#include "program/runtime.h"
#include "program/transport.h"
#include "runtime/failures.h"
#include "runtime/libfabric.h"
#include "runtime/ucx.h"

enum {
    BUILT_IN_PMI,
    REJECTS_PMIX,
    HOLDS_PMIX,
    DEVICE_UCX,
    DEVICE_OFI,
    HYDRA_REJECTS_PMIX,
    READS_CVAR_VERSION,
    READS_PARAM_VERSION,
    READS_MVP_VERSION,
    VERBS_CHANNEL,
};

static const char *const marks[] = {
    /* A client that talks to the launcher over an inherited socket. */
    [BUILT_IN_PMI] = "PMI_FD",
    /* What MPICH 4.3.2 and 5 say when PMIx's variables are set. */
    [REJECTS_PMIX] = "launcher not compatible",
    /* The PMIx library is linked in. */
    [HOLDS_PMIX] = "PMIX_SERVER_URI",
    /* The device string names the default network module first. */
    [DEVICE_UCX] = "ch4:ucx",
    [DEVICE_OFI] = "ch4:ofi",
    /* MPICH 5's hydra_pmi_proxy has this. The ranks of 4.3.2's do not mind PMIx's variables. */
    [HYDRA_REJECTS_PMIX] = "error PMIP_barrier_find",
    [READS_CVAR_VERSION] = "MPIR_CVAR_PMI_VERSION",
    [READS_PARAM_VERSION] = "MPIR_PARAM_PMI_VERSION",
    [READS_MVP_VERSION] = "MVP_PMI_VERSION",
    /* MVAPICH2's verbs channel, which may load libibverbs at run time. */
    [VERBS_CHANNEL] = "MV2_IBA_HCA",
    NULL,
};

/* The first prefix under which the variable is set wins, even with an empty value. MVAPICH reads
 * its own prefix in place of MPIR_PARAM_. */
struct parameter mpich_parameter(struct arena *arena, const struct program *program,
                                 const char *name)
{
    const char *own = program->mpi->runtime->control_prefix;
    const char *const prefixes[] = {
        "MPIR_CVAR_",
        own ? own : "MPIR_PARAM_",
        "MPICH_",
    };

    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        const char *variable = text_format(arena, "%s%s", prefixes[i], name);
        if (env_get(program_env(program), variable))
            return (struct parameter){variable, program_variable(program, variable)};
    }
    return (struct parameter){text_format(arena, "%s%s", prefixes[0], name), NULL};
}

/* In their order of precedence. */
static struct strings version_variables(struct arena *arena, const struct marks *found)
{
    struct strings names = {0};

    for (size_t mark = READS_CVAR_VERSION; mark <= READS_MVP_VERSION; mark++)
        if (marks_have(found, marks[mark]))
            strings_add(arena, &names, marks[mark]);
    if (marks_have(found, marks[READS_CVAR_VERSION]))
        strings_add(arena, &names, "MPICH_PMI_VERSION");
    return names;
}

static struct pmi_client built_in_client(struct arena *arena, const struct marks *found)
{
    const bool rejects_pmix = marks_have(found, marks[REJECTS_PMIX]);

    return (struct pmi_client){
        .fits = PMI_BIT(PMI_PMI2),
        .aborts = rejects_pmix ? PMI_BIT(PMI_PMIX) : 0,
        .singletons = PMI_BIT(PMI_NONE) | (rejects_pmix ? 0 : PMI_BIT(PMI_PMIX)),
        .server_variables = rejects_pmix ? "PMIX_" : NULL,
        .version_variables = version_variables(arena, found),
        .version_matters_alone = rejects_pmix,
        .description = "speaks only PMI-1/2",
    };
}

void mpich_describe(struct arena *arena, struct program *program)
{
    const struct program_files *files = program->files;
    const struct marks *found = &files->mpi_marks;
    const bool built_in = marks_have(found, marks[BUILT_IN_PMI]);
    const size_t features[] = {DEVICE_UCX, DEVICE_OFI, VERBS_CHANNEL};
    struct mpi *mpi = program->mpi;

    for (size_t i = 0; i < COUNT_OF(features); i++)
        if (marks_have(found, marks[features[i]]))
            strings_add(arena, &mpi->features, marks[features[i]]);
    mpi->may_load_ucx = marks_have(found, marks[DEVICE_UCX]);
    if (pmi_external_client(arena, files->closure, files->mpi, &mpi->client)) {
        /* From 4.2 on, the built-in client may stay beside an external one. */
        if (mpi->client.fits && built_in && marks_have(found, marks[READS_CVAR_VERSION]))
            mpi->client.unsure = PMI_BIT(PMI_PMI2) & ~mpi->client.fits;
    } else if (built_in && !marks_have(found, marks[HOLDS_PMIX])) {
        mpi->client = built_in_client(arena, found);
    }
}

static void describe(struct arena *arena, struct program *program)
{
    mpi_library_add_version(arena, program, "MPIR_Version_string MPII_Version_string");
    mpich_describe(arena, program);
}

static void describe_daemon(struct program *program)
{
    if (text_is(path_base(program->command->path), "hydra_pmi_proxy") &&
        marks_have(&program->files->executable_marks, marks[HYDRA_REJECTS_PMIX]))
        program->libraries->daemon_rejects_pmix = true;
}

static bool has_feature(const struct mpi *mpi, size_t mark)
{
    return strings_has(mpi->features, marks[mark]);
}

void mpich_choose_transport(struct transport_choice *choice)
{
    const struct mpi *mpi = choice->program->mpi;
    const char *netmod = mpich_parameter(choice->arena, choice->program, "CH4_NETMOD").value;
    bool ucx = mpi->links_ucx || has_feature(mpi, DEVICE_UCX);
    bool ofi = mpi->links_ofi || has_feature(mpi, DEVICE_OFI);

    choice->transport.on_demand_paging |= program_variable(choice->program, "MV2_USE_ODP") != NULL;
    /* The older ch3 device can hold both libfabric and a TCP module of its own. */
    if (!ucx && !has_feature(mpi, DEVICE_OFI) &&
        text_is_folded(mpich_parameter(choice->arena, choice->program, "NEMESIS_NETMOD").value,
                       "tcp"))
        return;
    if (ucx && ofi) {
        ucx = netmod ? text_is_folded(netmod, "ucx") : !has_feature(mpi, DEVICE_OFI);
        ofi = netmod ? text_is_folded(netmod, "ofi") : !has_feature(mpi, DEVICE_UCX);
    }
    if (ucx)
        ucx_use(choice, ofi ? USE_MAYBE : USE_FORCED, false);
    if (ofi)
        libfabric_use(choice, ucx ? USE_MAYBE : USE_FORCED, USE_MAYBE);
    if (ucx || ofi)
        return;
    if (mpi->links_psm2 && node_active_of(choice->node, ADAPTER_HFI1))
        choice->transport.psm2 = USE_FORCED;
    else if (mpi->links_verbs || has_feature(mpi, VERBS_CHANNEL))
        transport_use_unmeasured_verbs(choice, USE_DEFAULT, mpi->name);
}

const char *mpich_omnipath_settings(struct arena *arena, const struct program *program,
                                    const char *provider)
{
    return program->mpi->links_ofi || has_feature(program->mpi, DEVICE_OFI)
               ? text_format(arena, "MPIR_CVAR_CH4_NETMOD=ofi FI_PROVIDER=%s", provider)
               : NULL;
}

const struct runtime mpich_runtime = {
    .name = "MPICH",
    /* MPI_Get_library_version()'s text, the control variables' prefix, and the built-in client. */
    .signature = {.marks = {"MPICH Version", "MPIR_CVAR_", "PMI_FD"},
                  .symbols = {"MPIR_Version_string", "MPII_Version_string"}},
    .marks = marks,
    .failures = mpich_failures,
    .variable_prefixes = "MPIR_ MPICH_",
    .describe = describe,
    .choose_transport = mpich_choose_transport,
    .launchers = "mpirun.mpich mpiexec.mpich mpiexec.hydra",
    .daemons = "hydra_pmi_proxy hydra_bstrap_proxy",
    .launch = {"Hydra, the mpirun of MPICH and Intel MPI,", PMI_PMI2, "PMI_SIZE", "PMI_RANK",
               "MPI_LOCALNRANKS", "MPI_LOCALRANKID"},
    .describe_daemon = describe_daemon,
    .omnipath_settings = mpich_omnipath_settings,
};
