#include "runtime/gasnet_facts.h"

#include "base/env.h"
#include "runtime/program.h"

enum gasnet_spawner gasnet_spawner_in_use(const struct program *program, const char **variable)
{
    static const char *const names[SPAWNER_KINDS] = {"mpi", "pmi", "ssh"};
    const struct gasnet *gasnet = &program->gasnet;

    *variable = NULL;
    if (!text_among_folded(gasnet->conduit, "psm ibv ofi ucx"))
        return SPAWNER_KINDS;
    if (text_is_folded(gasnet->conduit, "ofi") && env_value(program->env, "GASNET_OFI_SPAWNER"))
        *variable = "GASNET_OFI_SPAWNER";
    else if (env_value(program->env, "GASNET_SPAWN_CONTROL"))
        *variable = "GASNET_SPAWN_CONTROL";
    for (enum gasnet_spawner kind = 0; kind < SPAWNER_KINDS; kind++)
        if (*variable ? text_is_folded(env_get(program->env, *variable), names[kind])
                      : gasnet->spawners[kind])
            return kind;
    return SPAWNER_KINDS;
}

bool program_starts_mpi(const struct program *program)
{
    const char *variable = NULL;
    const enum gasnet_spawner spawner = gasnet_spawner_in_use(program, &variable);

    return program->mpi.initialised &&
           (spawner == SPAWNER_MPI || (spawner == SPAWNER_KINDS && !variable));
}
