#include "runtime/pmix_store.h"
#include "program/mpi.h"
#include "program/program.h"
#include "rules/check.h"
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
    finding->result =
        result_is(out, "MPI_Init fails with \"selected pml ob1, but peer ... selected pml\"");
    finding->symptom = SYMPTOM_FAILURE;
    finding_edit(out, finding, PMIX_STORE_VARIABLE, PMIX_SAFE_STORE);
}

const struct check pmix_store_check = {
    .id = "pmix-store",
    .run = check_pmix_store,
    .summary = "Slurm and the MPI both use a PMIx whose shared-memory store is broken.",
    .when = "PMIx is the library through which ranks exchange their addresses under --mpi=pmix. In "
            "PMIx 5.0.2, the shared-memory store (shmem2) garbles what ranks on other nodes "
            "publish, and MPI_Init fails.\n"
            "This finding appears if Open MPI 5 runs under --mpi=pmix on several nodes, both Slurm "
            "and Open MPI use PMIx 5.0.2, and that store is not turned off. Other differences "
            "between the two PMIx versions only cause harmless messages, and are not reported.",
    .action = "It sets PMIX_MCA_gds=hash for the step's tasks, which selects another store.",
    .cure = "Export PMIX_MCA_gds=hash, or move either Slurm or Open MPI to PMIx 5.0.3 or later.",
    .evidence = "This was tested with real Open MPI 5.0.3 and PMIx 5.0.2 under Slurm 24.11.",
};
