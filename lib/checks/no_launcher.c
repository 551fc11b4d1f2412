#include "base/env.h"
#include "base/number.h"
#include "program/files.h"
#include "program/libraries.h"
#include "program/mpi.h"
#include "program/program.h"
#include "rules/check.h"
#include "slurm/cluster.h"
#include "slurm/step.h"

/* It may start the other ranks itself, or fill its node with threads. */
static bool may_use_the_job(const struct facts *facts, uint32_t nodes)
{
    const struct program *program = facts->program;
    const struct object *caller = program->files->mpi_caller;
    const bool has_threads = (program->libraries->openmp || program->libraries->links_openmp) &&
                             !text_is(program_variable(program, "OMP_NUM_THREADS"), "1");

    return !caller || object_import(caller, "MPI_Comm_spawn") ||
           object_import(caller, "MPI_Comm_spawn_multiple") ||
           object_import(caller, "mpi_comm_spawn_") || (nodes == 1 && has_threads);
}

static void check_no_launcher(const struct facts *facts, struct findings *out)
{
    const struct program *program = facts->program;
    const uint32_t nodes = number32_or(env_get(facts->step->env, "SLURM_JOB_NUM_NODES"), 1);
    const uint32_t tasks = number32_or(env_get(facts->step->env, "SLURM_NTASKS"), nodes);

    if (!facts->step->is_batch || facts->launcher || tasks < 2 || !program_starts_mpi(program) ||
        may_use_the_job(facts, nodes))
        return;

    const unsigned types =
        program->mpi->runtime->pmi_library_variable ? PMI_BIT(PMI_PMI2) : program->mpi->client.fits;
    const char *type = facts->cluster ? cluster_type_for(facts->cluster, types) : NULL;
    struct finding *finding =
        finding_add(out, ACTION_WARN, "%s runs as one rank, in a job of %" PRIu32 " tasks",
                    program_name(program), tasks);
    out->wants |= WANT_CLUSTER;
    finding->found =
        say(out, "it uses %s, and the script has no srun or mpirun", program->mpi->name);
    finding->result =
        result_is(out, say(out, "one task works while the other %" PRIu32 " stay idle", tasks - 1));
    finding_cure(out, finding,
                 say(out, "put `%s` just before %s",
                     type ? say(out, "srun --mpi=%s", type) : "mpirun", program_name(program)));
    finding_cure_if(out, finding, "if one rank is what you want",
                    "give sbatch --nodes=1 --ntasks=1");
}

const struct check no_launcher_check = {
    .id = "no-launcher",
    .run = check_no_launcher,
    .summary = "A batch script runs its MPI program with no launcher, so only one rank works.",
    .when = "The job has several tasks, and its script names neither srun nor mpirun. The script's "
            "last program has started MPI, and has run alone for 5 seconds. This is not reported "
            "for a program that can spawn ranks itself, nor, in a job of one node, for one that "
            "may use threads.",
    .action = "It warns while the job runs, and changes nothing.",
    .cure =
        "Start the program with srun and the --mpi that the message names, or ask for one task.",
    .evidence = "This was tested with real Open MPI and MPICH.",
};
