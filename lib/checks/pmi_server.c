#include "rules/printed.h"
#include "slurm/step.h"

/* Open MPI then says only that MPI_Init has failed, and MPICH dies of SIGPIPE. */
static const struct printed_line *sign_of_second_start(const struct facts *facts)
{
    for (size_t i = 0; i < facts->printed->count && !facts->printed->names_cause; i++) {
        const struct printed_line *line = facts->printed->lines[i];
        if (text_is(line->text->id,
                    checks[facts->step->pmi == PMI_PMIX ? CHECK_MPI_START : CHECK_PMI_SERVER]->id))
            return line;
    }
    return NULL;
}

static void explain_second_start(const struct facts *facts, struct findings *out)
{
    const struct printed_line *line = sign_of_second_start(facts);

    if (!line || !printed_is_live(facts) || facts->step->is_batch ||
        (facts->step->pmi != PMI_PMIX && facts->step->pmi != PMI_PMI2))
        return;
    out->wants |= WANT_SCRIPT;
    if (!facts->runs_mpi_twice)
        return;

    struct finding *finding = printed_finding_add(line, out);
    finding->title =
        "each task runs several MPI programs, but a step's PMI server serves only the first";
    finding->doubt = "if the first program failed too, that has another cause";
    finding_cure(out, finding, "give each MPI program an srun of its own");
}

const struct check pmi_server_check = {
    .id = "pmi-server",
    .after_output = explain_second_start,
    .summary = "The program could not use the step's PMI server.",
    .when = "The step has a PMI type that fits, but the program does not reach its server. A "
            "parent process has closed the descriptor in PMI_FD, as Python's subprocess does. Or "
            "the task has run an MPI program before, and the server serves only one. Or the "
            "program's PMIx cannot talk to Slurm's.",
    .action = "It explains this after the failure, from what the job has printed.",
    .cure = "Keep PMI_FD open, and give each MPI program an srun of its own. For PMIx, the message "
            "names the variable to set.",
    .evidence = "The first two cases were tested with real MPICH and Open MPI. That of PMIx rests "
                "on its source and on public reports.",
};
