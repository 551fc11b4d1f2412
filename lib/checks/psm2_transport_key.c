#include "program/mpi.h"
#include "program/program.h"
#include "program/transport.h"
#include "rules/check.h"
#include "slurm/step.h"

static void check_psm2_transport_key(const struct facts *facts, struct findings *out)
{
    const struct step *step = facts->step;
    const struct mpi *mpi = facts->program->mpi;
    const char *key = mpi->psm2_key_variable;

    /* Slurm's pmix plugin sets it from 24.11.1. Under other types there is no job to key. */
    if (!key || facts->transport->psm2 == USE_NO || facts->transport->psm2_through_ofi ||
        step->pmi != PMI_PMIX || program_variable(facts->program, key))
        return;

    struct finding *finding = finding_add(out, ACTION_FIX, "%s has no job key for PSM2", mpi->name);
    finding->found = "it takes the key from its launcher, and this Slurm gives none";
    finding->result =
        result_would(out, "the ranks", "abort with \"Error obtaining unique transport key\"");
    finding_cure(
        out, finding,
        say(out, "export %s=KEY, with 16 hex digits, a dash and 16 more, new for each step", key));
    /* Every node computes the same key by itself, and each step gets another. */
    finding_edit(out, finding, key,
                 say(out, "%08" PRIx32 "%08" PRIx32 "-%08" PRIx32 "%08" PRIx32, step->job, step->id,
                     step->uid, step->job));
}

const struct check psm2_transport_key_check = {
    .id = "psm2-transport-key",
    .run = check_psm2_transport_key,
    .summary = "Open MPI 5 on PSM2 has no job key.",
    .when = "Open MPI uses an Omni-Path network through its component for the PSM2 library, which "
            "it calls the psm2 MTL. That component needs a key that all ranks of the job share, in "
            "OMPI_MCA_orte_precondition_transports. Slurm sets the key only from release 24.11.1. "
            "This finding appears if Open MPI 5 may use that component under --mpi=pmix, and "
            "neither Slurm nor the job has set the key.",
    .action = "It sets a key that is the same on all nodes and different for each step.",
    .cure = "Export that variable with a new value for each step: 16 hexadecimal digits, a dash "
            "and 16 more. Or ask the administrators to upgrade Slurm.",
    .evidence =
        "This rule rests on the source of Open MPI and Slurm, and was tested with a stand-in.",
};
