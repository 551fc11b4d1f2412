/* MVAPICH2 2.x. */
#include "program/mpi.h"
#include "program/program.h"
#include "program/runtime.h"
#include "runtime/mpich.h"

static void describe(struct arena *arena, struct program *program)
{
    struct pmi_client *client = &program->mpi->client;

    mpich_describe(arena, program);
    /* Linked to libpmix, it crashes under every other type. */
    if (client->fits == PMI_BIT(PMI_PMIX))
        client->aborts = PMI_EVERY & ~client->fits;
}

static const struct failure_text failures[] = {
    {TEXT_NOTICE,
     "binding-conflict",
     {"CPU Affinity is undefined", "Error parsing CPU mapping string"},
     "MVAPICH2 tried to bind ranks to CPUs that the job does not have",
     "export MV2_ENABLE_AFFINITY=0, and let srun bind them",
     "a public report"},
    {TEXT_CAUSE,
     "memlock-hard",
     {"cannot create cq", "Cannot register vbuf region"},
     "the memlock limit is too low for the adapter's queues",
     RAISE_MEMLOCK,
     "public reports"},
    {0},
};

const struct runtime mvapich2_runtime = {
    .name = "MVAPICH2",
    .failures = failures,
    .signature = {.marks = {"MVAPICH2 Version"},
                  .symbols = {"UPMI_INIT"},
                  .derived_from = &mpich_runtime},
    .variable_prefixes = "MV2_",
    .describe = describe,
    .choose_transport = mpich_choose_transport,
    .launchers = "mpirun_rsh",
    .trusts_process_map = true,
    .affinity_variable = "MV2_ENABLE_AFFINITY",
    .binding_variables = "MV2_CPU_BINDING_LEVEL MV2_CPU_BINDING_POLICY MV2_CPU_MAPPING",
    .omnipath_settings = mpich_omnipath_settings,
};
