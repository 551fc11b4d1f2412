#include "runtime/gasnet_facts.h"

#include <string.h>

#include "base/env.h"
#include "runtime/program.h"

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
    const struct gasnet *gasnet = &program->gasnet;
    const enum gasnet_startup startup = gasnet_startup(gasnet);
    const char *own = conduit_variable(gasnet);

    *variable = NULL;
    if (startup != STARTUP_SPAWNER && startup != STARTUP_ONE_NODE)
        return SPAWNER_KINDS;
    /* GASNet takes an empty value for the name of a spawner, and so fails. */
    if (own && env_get(program->env, own)) {
        *variable = own;
        return spawner_named(env_get(program->env, own));
    }
    if (startup == STARTUP_ONE_NODE && !gasnet->smp_defaults_to_spawner)
        return SPAWNER_FORK;

    const char *common = env_get(program->env, COMMON_VARIABLE);
    if (!common)
        return first_compiled_in(gasnet);
    *variable = COMMON_VARIABLE;
    /* Only the smp conduit's own variable can ask for forking. */
    return spawner_named(common) == SPAWNER_FORK ? SPAWNER_KINDS : spawner_named(common);
}

bool gasnet_ignores_psm_spawner(const struct program *program)
{
    const char *variable = NULL;

    return text_is_folded(program->gasnet.conduit, "psm") && !gasnet_is_spawned(program) &&
           spawner_named(env_get(program->env, "GASNET_PSM_SPAWNER")) !=
               gasnet_spawner_in_use(program, &variable);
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
    for (size_t i = 1; i < program->argv.count; i++)
        if (text_starts(program->argv.items[i], "-GASNET-SPAWN-") ||
            text_starts(program->argv.items[i], "__AMUDP_"))
            return true;
    return has_any(program->env, spawned_variables, COUNT_OF(spawned_variables));
}

bool gasnet_master_can_spawn(const struct program *program)
{
    return program->gasnet.udp_has_spawn_command ||
           has_any(program->env, master_variables, COUNT_OF(master_variables));
}

enum tri gasnet_opens_psm2(const struct program *program)
{
    const struct gasnet *gasnet = &program->gasnet;
    const char *providers = env_value(program->env, "FI_PROVIDER");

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
    if (!program->mpi.initialised)
        return TRI_NO;
    return program->gasnet.spawners[SPAWNER_MPI] ? program->gasnet.shares_mpi : TRI_YES;
}

bool program_starts_mpi(const struct program *program)
{
    const char *variable = NULL;
    const enum gasnet_spawner spawner = gasnet_spawner_in_use(program, &variable);

    if (spawner == SPAWNER_FORK)
        return gasnet_shares_mpi(program) == TRI_YES;
    return program->mpi.initialised &&
           (spawner == SPAWNER_MPI || (spawner == SPAWNER_KINDS && !variable));
}
