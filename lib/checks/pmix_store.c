#include "runtime/pmix_store.h"
#include "checks/check.h"
#include "runtime/mpi.h"
#include "runtime/program.h"
#include "slurm/step.h"

static void check_pmix_store(const struct facts *facts, struct findings *out)
{
    const struct program *program = facts->program;

    /* Under mpirun the server is not Slurm's. */
    if (!program_starts_mpi(program) || !program->mpi->faulty_pmix_client || facts->launcher ||
        facts->step->pmi != PMI_PMIX || facts->step->nodes < 2)
        return;

    struct finding *finding =
        finding_add(out, ACTION_FIX, "PMIx %s garbles what ranks on other nodes publish",
                    program_variable(program, "PMIX_VERSION"));
    finding->found =
        say(out, "both Slurm and %s (%s) use that release, and its shared-memory store",
            program->mpi->name, program->mpi->faulty_pmix_client);
    finding->result = "MPI_Init fails with \"selected pml ob1, but peer ... selected pml\"";
    finding->symptom = SYMPTOM_FAILURE;
    finding_edit(out, finding, PMIX_STORE_VARIABLE, PMIX_SAFE_STORE);
}

const struct check pmix_store_check = {
    .id = "pmix-store",
    .run = check_pmix_store,
    .summary = "Slurm and the MPI both use a PMIx whose shared-memory store is broken.",
    .when = "Open MPI 5 runs under --mpi=pmix on several nodes, with PMIx 5.0.2 on both sides and "
            "its shmem2 store allowed. Other differences of version only print noise.",
    .action = "Sets PMIX_MCA_gds=hash for the tasks.",
    .cure = "Export PMIX_MCA_gds=hash, or move either side to PMIx 5.0.3 or later.",
    .evidence = "Real Open MPI 5.0.3 and PMIx 5.0.2 under Slurm 24.11.",
};
