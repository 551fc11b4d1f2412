#include "base/file.h"
#include "base/quote.h"
#include "program/launcher.h"
#include "program/mpi.h"
#include "rules/pmi_fit.h"
#include "slurm/cluster.h"
#include "slurm/step.h"

static void report_foreign_daemon(const struct launcher *launcher, struct findings *out)
{
    const char *directory = path_directory(out->arena, launcher->path);
    struct finding *finding = finding_add(
        out, ACTION_WARN, "mpirun started a daemon of another installation on the other nodes");

    finding->found = say(out, "mpirun is %s, but PATH leads its srun to %s", launcher->path,
                         launcher->foreign_daemon);
    finding_cure(out, finding,
                 say(out, "export PATH=%s:\"$PATH\"", quote_word(out->arena, directory)));
    finding->result = result_would(out, "mpirun", "fail before any rank starts");
    finding->symptom = SYMPTOM_FAILURE;
    finding_doubt(finding, "two installations can work together if their versions are close");
}

/* What the rank's MPI does when it is offered that type and no other. */
static enum outcome outcome_under(const struct mpi *mpi, enum pmi_type offered)
{
    const unsigned type = PMI_BIT(offered);

    /* Without a library of its own, such an MPI speaks PMI-1 as MPICH does. */
    if (mpi->runtime->pmi_library_variable)
        return offered == PMI_PMIX && mpi->pmi_loader.named == LIBRARY_UNSET ? OUTCOME_SINGLETONS
                                                                             : OUTCOME_WORKS;
    if (!mpi->client.fits || ((mpi->client.fits | mpi->client.unsure) & type))
        return OUTCOME_WORKS;
    if (mpi->client.singletons & type)
        return OUTCOME_SINGLETONS;
    /* What makes an MPI abort may be Slurm's variables, which this rank need not have. */
    return OUTCOME_UNKNOWN;
}

static void offer_launchers(const struct facts *facts, struct findings *out,
                            struct finding *finding)
{
    const struct mpi *mpi = facts->program->mpi;
    /* An MPI that loads its PMI library speaks to Slurm's pmi2 without one. */
    const unsigned types =
        mpi->runtime->pmi_library_variable ? PMI_BIT(PMI_PMI2) : mpi->client.fits;
    const char *type = facts->cluster ? cluster_type_for(facts->cluster, types) : NULL;
    const char *own = facts->launcher->own_mpirun;

    finding_cure(out, finding,
                 own ? say(out, "start it with %s", quote_word(out->arena, own))
                     : say(out, "start it with the mpirun of %s", mpi->name));
    out->wants |= WANT_CLUSTER;
    if (type)
        finding_cure(out, finding, say(out, "start it with srun --mpi=%s", type));
}

static void report_foreign_ranks(const struct facts *facts, struct findings *out,
                                 enum outcome outcome)
{
    const struct launcher *launcher = facts->launcher;
    const struct mpi *mpi = facts->program->mpi;
    const char *name = program_mpi_user(facts->program);
    struct finding *finding = finding_add(out, ACTION_WARN, "%s uses %s, but %s started it", name,
                                          mpi->runtime->name, launcher->runtime->launch.name);

    finding->found =
        say(out, "%s (%s) cannot talk to %s, which offers only %s", mpi->name, mpi->path,
            launcher->path, launcher->runtime->launch.offers == PMI_PMIX ? "PMIx" : "PMI-1/2");
    offer_launchers(facts, out, finding);
    pmi_set_outcome(facts, out, finding, outcome);
    /* One rank that runs alone is just what was asked for. */
    if (launcher->ranks == 1)
        finding->symptom = SYMPTOM_PMI_ABORT;
}

static void check_newer_launcher(const struct facts *facts, struct findings *out)
{
    const struct launcher *launcher = facts->launcher;
    const struct mpi *mpi = facts->program->mpi;
    const char *newer = launcher->runtime->launch.newer_launchers;

    if (launcher->ranks < 2 || !newer || !text_among(path_base(launcher->path), newer) ||
        !mpi->client.aborts || !mpi->client.server_variables ||
        program_variable(facts->program, mpi->client.server_variables))
        return;

    struct finding *finding =
        finding_add(out, ACTION_WARN, "%s uses %s, but the mpirun of a later version started it",
                    program_mpi_user(facts->program), mpi->name);
    finding->found =
        say(out, "%s does not recognise %s as its launcher", mpi->path, launcher->path);
    offer_launchers(facts, out, finding);
    pmi_set_outcome(facts, out, finding, OUTCOME_SINGLETONS);
    if (facts->step->nodes > 1)
        finding->doubt = "the ranks on the other nodes wait for these until the time limit";
}

static void check_launcher_mismatch(const struct facts *facts, struct findings *out)
{
    const struct launcher *launcher = facts->launcher;
    const struct mpi *mpi = facts->program->mpi;

    if (launcher && launcher->foreign_daemon)
        report_foreign_daemon(launcher, out);
    if (!launcher || launcher->ranks == 0 || !program_starts_mpi(facts->program))
        return;
    if (mpi->runtime == launcher->runtime) {
        check_newer_launcher(facts, out);
        return;
    }

    const enum pmi_type offered = launcher->runtime->launch.offers;
    const enum outcome outcome = outcome_under(mpi, offered);
    if (outcome != OUTCOME_WORKS &&
        (launcher->ranks > 1 || (mpi->client.aborts & PMI_BIT(offered))))
        report_foreign_ranks(facts, out, outcome);
}

const struct check launcher_mismatch_check = {
    .id = "launcher-mismatch",
    .run = check_launcher_mismatch,
    .any_program = true,
    .summary = "mpirun, its daemons and the ranks do not belong together.",
    .when =
        "There are two cases. In the first, the mpirun of one MPI has started a program that was "
        "built with another MPI, which cannot talk to it. The ranks then each ran alone, or "
        "failed. The same happens to Open MPI 3 and 4 under the mpirun of Open MPI 5 in a batch "
        "script.\n"
        "The second concerns the daemon that mpirun starts on the job's other nodes. PATH led "
        "mpirun to the daemon of another installation, and mpirun failed before any rank started.",
    .action = "It warns while the job runs, or after the failure. A pair that works gets no "
              "message. For example, the mpirun of MPICH, MVAPICH or Intel MPI (Hydra) can usually "
              "start a program that was built with another of those.",
    .cure = "In the first case, start the program with the mpirun of its own MPI, which the "
            "message names, or with srun and the --mpi that it names. In the second, put mpirun's "
            "own directory first in PATH.",
    .evidence =
        "This was tested with real Open MPI, MPICH and Intel MPI, both as launchers and as ranks.",
};
