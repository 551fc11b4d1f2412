#include "runtime/gasnet.h"

#include <string.h>
#include <strings.h>

#include "base/env.h"
#include "command/command.h"
#include "program/files.h"
#include "program/initialiser.h"
#include "program/mpi.h"
#include "program/pmi.h"
#include "program/program.h"
#include "program/runtime.h"
#include "program/transport.h"

enum {
    CONDUIT_NAME,
    HAS_MPI_SPAWNER,
    HAS_PMI_SPAWNER,
    HAS_SSH_SPAWNER,
    UDP_SPAWN_COMMAND,
    OFI_PROVIDERS,
    SMP_DEFAULTS_TO_MPI,
    SMP_DEFAULTS_TO_PMI,
    SMP_DEFAULTS_TO_SSH,
    READS_IBV_VARIABLE,
    READS_OFI_VARIABLE,
    READS_SMP_VARIABLE,
    READS_UCX_VARIABLE,
};

static const char *const marks[] = {
    /* Its ident strings, which are in .data and survive strip. */
    [CONDUIT_NAME] = "$GASNetConduitName: ",
    [HAS_MPI_SPAWNER] = "$GASNetMPISpawner: 1 $",
    [HAS_PMI_SPAWNER] = "$GASNetPMISpawner: 1 $",
    [HAS_SSH_SPAWNER] = "$GASNetSSHSpawner: 1 $",
    [UDP_SPAWN_COMMAND] = "$GASNetCSpawnCommand: ",
    [OFI_PROVIDERS] = "$GASNetOfiProvidersSupported: ",
    /* Among the arguments of its configure script, which it keeps in another ident string. */
    [SMP_DEFAULTS_TO_MPI] = "smp-spawner=mpi",
    [SMP_DEFAULTS_TO_PMI] = "smp-spawner=pmi",
    [SMP_DEFAULTS_TO_SSH] = "smp-spawner=ssh",
    /* Among its constants. No ident string gives the release. */
    [READS_IBV_VARIABLE] = "GASNET_IBV_SPAWNER",
    [READS_OFI_VARIABLE] = "GASNET_OFI_SPAWNER",
    [READS_SMP_VARIABLE] = "GASNET_SMP_SPAWNER",
    [READS_UCX_VARIABLE] = "GASNET_UCX_SPAWNER",
    NULL,
};

/* All that the MPI spawner calls from 1.26 to 2025.8, apart from its initialiser. */
#define SPAWNER_ROUTINES                                                                           \
    "MPI_Abort MPI_Allgather MPI_Alltoall MPI_Barrier MPI_Bcast MPI_Comm_create MPI_Comm_free "    \
    "MPI_Comm_group MPI_Comm_rank MPI_Comm_size MPI_Finalize MPI_Finalized MPI_Group_free "        \
    "MPI_Initialized MPI_Isend MPI_Query_thread MPI_Recv MPI_Waitall"

static bool exports_gasnet(const struct object *library)
{
    /* GASNet-1 and GASNet-EX both have these. */
    return object_exports(library, "gasnetc_exit") || object_exports(library, "gasneti_mynode");
}

static bool imports_more_mpi_than_spawner(const struct object *holder)
{
    /* The spawner calls MPI_Init_thread from 1.30, and MPI_Init before. */
    const char *initialiser =
        object_import(holder, "MPI_Init_thread") ? "MPI_Init_thread" : "MPI_Init";

    for (size_t i = 0; i < holder->import_count; i++) {
        const char *name = holder->imports[i].name;
        if (strncasecmp(name, "mpi_", strlen("mpi_")) == 0 && !text_is(name, initialiser) &&
            !text_among(name, SPAWNER_ROUTINES))
            return true;
    }
    return false;
}

static enum tri shares_mpi(const struct object *executable, const struct object *holder)
{
    if (imports_more_mpi_than_spawner(holder) ||
        (holder != executable && initialiser_import(executable)))
        return TRI_YES;
    /* An MPI that is linked statically leaves no imports to tell by. */
    return initialiser_import(holder) ? TRI_NO : TRI_UNKNOWN;
}

/* The ident string lists the providers, and ends with a dollar sign. */
static bool lacks_psm2_provider(const struct marks *found)
{
    const struct span ident = marks_find(found, marks[OFI_PROVIDERS]);
    const char *end = ident.bytes ? memchr(ident.bytes + 1, '$', ident.size - 1) : NULL;

    return end && !memmem(ident.bytes, (size_t)(end - ident.bytes), " psm2 ", strlen(" psm2 "));
}

static bool has_any_mark(const struct marks *found, size_t first, size_t last)
{
    for (size_t mark = first; mark <= last; mark++)
        if (marks_have(found, marks[mark]))
            return true;
    return false;
}

static void describe_build(const struct marks *found, struct gasnet *gasnet)
{
    gasnet->reads_conduit_variable = has_any_mark(found, READS_IBV_VARIABLE, READS_UCX_VARIABLE);
    gasnet->smp_defaults_to_spawner = gasnet->reads_conduit_variable &&
                                      has_any_mark(found, SMP_DEFAULTS_TO_MPI, SMP_DEFAULTS_TO_SSH);
    gasnet->udp_has_spawn_command = marks_have(found, marks[UDP_SPAWN_COMMAND]);
    gasnet->lacks_psm2_provider = lacks_psm2_provider(found);
}

static void describe_spawners(struct arena *arena, struct closure closure,
                              const struct object *holder, const struct marks *found,
                              struct gasnet *gasnet)
{
    const bool imports_pmi = pmi_external_client(arena, closure, holder, &gasnet->client);

    /* Section garbage collection can remove a spawner's mark, but not its imports. */
    gasnet->spawners[SPAWNER_MPI] = marks_have(found, marks[HAS_MPI_SPAWNER]);
    gasnet->spawners[SPAWNER_PMI] = marks_have(found, marks[HAS_PMI_SPAWNER]);
    gasnet->spawners[SPAWNER_SSH] = marks_have(found, marks[HAS_SSH_SPAWNER]);
    if (!gasnet->spawners[SPAWNER_MPI] && !gasnet->spawners[SPAWNER_PMI] &&
        !gasnet->spawners[SPAWNER_SSH]) {
        gasnet->spawners[SPAWNER_MPI] = object_import(holder, "MPI_Init_thread");
        gasnet->spawners[SPAWNER_PMI] = imports_pmi;
    }
    /* Without its server the PMI spawner dies, even with one task. */
    if (gasnet->client.fits)
        gasnet->client.aborts = PMI_EVERY & ~gasnet->client.fits;
    gasnet->shares_mpi = shares_mpi(closure.objects[0], holder);
}

/* All marks gone: only psm-conduit imports these three together. */
static bool imports_as_psm_conduit(const struct object *object)
{
    return object_import(object, "psm2_ep_open") && object_import(object, "PMI2_Init") &&
           object_import(object, "MPI_Init_thread") && !object_import(object, "MPI_Init");
}

static bool may_hold_gasnet(const struct object *library)
{
    return exports_gasnet(library) || object_import(library, "psm2_ep_open") ||
           object_import(library, "MPI_Init_thread") || object_import(library, "PMI2_Init");
}

/* Returns whether the object holds GASNet. */
static bool describe_holder(struct arena *arena, struct program *program,
                            const struct object *object)
{
    const struct program_files *files = program->files;
    const bool is_library = object != files_executable(files);
    struct marks found =
        is_library ? marks_new(arena, files->executable_marks.set) : files->executable_marks;
    struct gasnet *gasnet = program->gasnet;

    if (is_library)
        marks_scan_mapped(&found, object_section(object, ".data"));
    gasnet->conduit =
        mark_word(arena, marks_find(&found, marks[CONDUIT_NAME]), strlen(marks[CONDUIT_NAME]));
    if (gasnet->conduit && is_library) {
        gasnet->doubt = text_format(arena, "only its library %s holds GASNet", object->path);
        marks_scan_mapped(&found, object_section(object, ".rodata"));
    }
    if (!gasnet->conduit && object != files->mpi && imports_as_psm_conduit(object)) {
        gasnet->conduit = "PSM";
        gasnet->doubt = "it has the imports of GASNet's psm conduit, but not its marks";
    }
    if (!gasnet->conduit)
        return false;
    if (!program->is_running && command_only_asks(program->command))
        gasnet->doubt = command_asking_doubt(arena, program->command);
    describe_build(&found, gasnet);
    describe_spawners(arena, files->closure, object, &found, gasnet);
    return true;
}

static void describe(struct arena *arena, struct program *program)
{
    const struct closure closure = program->files->closure;

    for (size_t i = 0; i < closure.count; i++)
        if ((i == 0 || may_hold_gasnet(closure.objects[i])) &&
            describe_holder(arena, program, closure.objects[i]))
            return;
}

/* gasnetrun passes its choice on in this variable, which every release reads. */
#define COMMON_VARIABLE "GASNET_SPAWN_CONTROL"

static const struct conduit {
    const char *name;
    enum gasnet_startup startup;
    /* Its own variable for the spawner, in the releases whose library reads one. */
    const char *variable;
} conduits[] = {
    {"ibv", STARTUP_SPAWNER, "GASNET_IBV_SPAWNER"},  {"ofi", STARTUP_SPAWNER, "GASNET_OFI_SPAWNER"},
    {"ucx", STARTUP_SPAWNER, "GASNET_UCX_SPAWNER"},  {"psm", STARTUP_SPAWNER, NULL},
    {"smp", STARTUP_ONE_NODE, "GASNET_SMP_SPAWNER"}, {"udp", STARTUP_MASTER, NULL},
};

static const char *const spawner_names[SPAWNER_KINDS] = {
    [SPAWNER_MPI] = "mpi",
    [SPAWNER_PMI] = "pmi",
    [SPAWNER_SSH] = "ssh",
    [SPAWNER_FORK] = "fork",
};

static const char *const spawned_variables[] = {"GASNET_SPAWN_ARGS", "AMUDP_WORKER_ARGS",
                                                "AMUDP_SLAVE_ARGS"};

/* Without GASNET_SPAWNFN the master uses ssh, and takes its hosts under any of three names. */
static const char *const master_variables[] = {"GASNET_SPAWNFN", "GASNET_SSH_SERVERS",
                                               "AMUDP_SSH_SERVERS", "SSH_SERVERS"};

static const struct conduit *conduit_of(const struct gasnet *gasnet)
{
    static const struct conduit other = {NULL, STARTUP_OTHER, NULL};

    for (size_t i = 0; i < COUNT_OF(conduits); i++)
        if (text_is_folded(gasnet->conduit, conduits[i].name))
            return &conduits[i];
    return &other;
}

enum gasnet_startup gasnet_startup(const struct gasnet *gasnet)
{
    return conduit_of(gasnet)->startup;
}

const char *gasnet_spawner_name(enum gasnet_spawner spawner)
{
    return spawner_names[spawner];
}

bool gasnet_has_spawner(const struct gasnet *gasnet, enum gasnet_spawner spawner)
{
    if (spawner == SPAWNER_FORK)
        return gasnet_startup(gasnet) == STARTUP_ONE_NODE;
    return spawner < SPAWNER_KINDS && gasnet->spawners[spawner];
}

static const char *conduit_variable(const struct gasnet *gasnet)
{
    return gasnet->reads_conduit_variable ? conduit_of(gasnet)->variable : NULL;
}

const char *gasnet_spawner_variable(const struct gasnet *gasnet)
{
    const char *own = conduit_variable(gasnet);

    return own ? own : COMMON_VARIABLE;
}

static enum gasnet_spawner spawner_named(const char *name)
{
    enum gasnet_spawner spawner = 0;

    while (spawner < SPAWNER_KINDS && !text_is_folded(name, spawner_names[spawner]))
        spawner++;
    return spawner;
}

/* The default that configure was given matters only to gasnetrun. */
static enum gasnet_spawner first_compiled_in(const struct gasnet *gasnet)
{
    enum gasnet_spawner spawner = 0;

    while (spawner < SPAWNER_KINDS && !gasnet->spawners[spawner])
        spawner++;
    return spawner;
}

enum gasnet_spawner gasnet_spawner_in_use(const struct program *program, const char **variable)
{
    const struct gasnet *gasnet = program->gasnet;
    const enum gasnet_startup startup = gasnet_startup(gasnet);
    const char *own = conduit_variable(gasnet);

    *variable = NULL;
    if (startup != STARTUP_SPAWNER && startup != STARTUP_ONE_NODE)
        return SPAWNER_KINDS;
    /* GASNet takes an empty value for the name of a spawner, and so fails. */
    if (own && env_get(program_env(program), own)) {
        *variable = own;
        return spawner_named(env_get(program_env(program), own));
    }
    if (startup == STARTUP_ONE_NODE && !gasnet->smp_defaults_to_spawner)
        return SPAWNER_FORK;

    const char *common = env_get(program_env(program), COMMON_VARIABLE);
    if (!common)
        return first_compiled_in(gasnet);
    *variable = COMMON_VARIABLE;
    /* Only the smp conduit's own variable can ask for forking. */
    return spawner_named(common) == SPAWNER_FORK ? SPAWNER_KINDS : spawner_named(common);
}

static bool has_any(struct strings env, const char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (env_value(env, names[i]))
            return true;
    return false;
}

bool gasnet_is_spawned(const struct program *program)
{
    for (size_t i = 1; i < program->command->argv.count; i++)
        if (text_starts(program->command->argv.items[i], "-GASNET-SPAWN-") ||
            text_starts(program->command->argv.items[i], "__AMUDP_"))
            return true;
    return has_any(program_env(program), spawned_variables, COUNT_OF(spawned_variables));
}

bool gasnet_master_can_spawn(const struct program *program)
{
    return program->gasnet->udp_has_spawn_command ||
           has_any(program_env(program), master_variables, COUNT_OF(master_variables));
}

enum tri gasnet_opens_psm2(const struct program *program)
{
    const struct gasnet *gasnet = program->gasnet;
    const char *providers = program_variable(program, "FI_PROVIDER");

    if (!text_is_folded(gasnet->conduit, "ofi"))
        return tri_from(text_is_folded(gasnet->conduit, "psm"));
    if (gasnet->lacks_psm2_provider)
        return TRI_NO;
    if (!providers)
        return TRI_UNKNOWN;
    if (text_is_folded(providers, "psm2"))
        return TRI_YES;

    const bool listed = strcasestr(providers, "psm2");
    const bool list_excludes = providers[0] == '^';
    return listed != list_excludes ? TRI_UNKNOWN : TRI_NO;
}

enum tri gasnet_shares_mpi(const struct program *program)
{
    if (!program->mpi->initialised)
        return TRI_NO;
    return program->gasnet->spawners[SPAWNER_MPI] ? program->gasnet->shares_mpi : TRI_YES;
}

/* Only the gasnetrun script reads GASNET_PSM_SPAWNER. */
static bool gasnet_ignores_psm_spawner(const struct program *program)
{
    const char *variable = NULL;

    return text_is_folded(program->gasnet->conduit, "psm") && !gasnet_is_spawned(program) &&
           spawner_named(env_get(program_env(program), "GASNET_PSM_SPAWNER")) !=
               gasnet_spawner_in_use(program, &variable);
}

static const struct stale_variables stale_variables[] = {
    {"GASNET_PSM_SPAWNER", gasnet_ignores_psm_spawner,
     "choose the spawner with GASNET_SPAWN_CONTROL"},
    {0},
};

static void choose_transport(struct transport_choice *choice)
{
    if (text_is_folded(choice->program->gasnet->conduit, "ibv"))
        transport_use_unmeasured_verbs(choice, USE_DEFAULT, "GASNet's ibv conduit");
}

static const char *label(struct arena *arena, const struct program *program)
{
    const char *conduit = program->gasnet->conduit;

    return conduit ? text_format(arena, "GASNet (%s conduit)", conduit) : NULL;
}

static unsigned abilities(const struct program *program)
{
    const char *variable = NULL;

    if (!program->gasnet->conduit)
        return 0;

    const enum gasnet_spawner spawner = gasnet_spawner_in_use(program, &variable);
    const bool starts_mpi = spawner == SPAWNER_FORK
                                ? gasnet_shares_mpi(program) == TRI_YES
                                : spawner == SPAWNER_MPI || (spawner == SPAWNER_KINDS && !variable);
    return JOINS_TASKS | FINDS_PEERS_WITHOUT_PMI | USES_DEV_SHM |
           (starts_mpi ? 0 : LEAVES_MPI_UNSTARTED);
}

static const struct failure_text failures[] = {
    {TEXT_CAUSE,
     "pmi-mismatch",
     {"PMI2_Job_GetId() failed"},
     "GASNet's PMI spawner needs another PMI type, even for one task",
     "give srun --mpi=pmi2",
     "GASNet's source",
     .fitting_types = PMI_BIT(PMI_PMI2)},
    {TEXT_CAUSE,
     "gasnet-spawner",
     {"No supported spawner was able to initialize", "is unknown or not supported in this build"},
     "none of the spawners in this GASNet can start under this launch",
     "start it with its own gasnetrun script, or set GASNET_SPAWN_CONTROL to a spawner that it has",
     "a public report"},
    {TEXT_CAUSE,
     "gasnet-spawner",
     {"variable SSH_SERVERS is missing"},
     "GASNet's udp conduit starts its own ranks, and does not know how",
     "run one copy, with GASNET_SPAWNFN=C GASNET_CSPAWN_CMD='srun -n %N %C'",
     "a public report"},
    {TEXT_CAUSE,
     "shm-space",
     {"need to adjust OS shared memory limits"},
     "/dev/shm is too small for GASNet, as it often is in a container",
     "compare `srun df -h /dev/shm` with the job's needs, and give a container the node's /dev/shm",
     "a public report"},
    {TEXT_CAUSE,
     "psm2-multi-ep",
     {"fi_endpoint for rdma failed"},
     "GASNet got no endpoint; on Omni-Path, MPI has taken the only one",
     "export PSM2_MULTI_EP=1",
     "GASNet's source"},
    {0},
};

const struct runtime gasnet_runtime = {
    .name = "GASNet",
    .failures = failures,
    .marks = marks,
    .variable_prefixes = "GASNET_",
    .stale_variables = stale_variables,
    .facts_size = sizeof(struct gasnet),
    .describe = describe,
    .choose_transport = choose_transport,
    .label = label,
    .abilities = abilities,
};
