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

const struct runtime mvapich2_runtime = {
    .name = "MVAPICH2",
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
