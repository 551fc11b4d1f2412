#include "checks/pmi_fit.h"

#include "command/command.h"
#include "runtime/mpi.h"
#include "runtime/program.h"
#include "slurm/cluster.h"
#include "slurm/step.h"

bool pmi_is_hidden(const struct program *program)
{
    for (size_t i = 0; i < program->command->overridden.count; i++)
        if (text_starts(program->command->overridden.items[i], "PMI") ||
            text_among(program->command->overridden.items[i],
                       "SLURM_STEP_ID SLURM_NODELIST SLURM_JOBID"))
            return true;
    return program->command->env_cleared;
}

bool pmi_tasks_are_separate(const struct step *step)
{
    return step->tasks == 1 || step_asked_for_none(step) == TRI_YES;
}

bool pmi_unsetting_starts_alone(const struct program *program, enum pmi_type type)
{
    const struct mpi *mpi = program->mpi;

    return program_starts_mpi(program) && (mpi->client.aborts & PMI_BIT(type)) &&
           !pmi_is_hidden(program) && mpi->client.server_variables;
}

const char *pmi_step_type(const struct facts *facts, struct findings *out)
{
    const struct step *step = facts->step;
    const char *source = "";

    out->wants |= WANT_CLUSTER;
    if (step->origin == ORIGIN_INTERACTIVE_STEP && step->pmi == PMI_NONE)
        source = " (from salloc's shell)";
    else if (step->origin == ORIGIN_VARIABLE || step->origin == ORIGIN_OUTER_STEP)
        source = " (from SLURM_MPI_TYPE)";
    if (step->origin != ORIGIN_FLAG && facts->cluster &&
        text_is(facts->cluster->mpi_default, step->mpi) && step_asked_for_none(step) != TRI_YES)
        source = " (the site default)";
    return say(out, "--mpi=%s%s", step->mpi, source);
}

const char *pmi_outcome_text(const struct facts *facts, const struct findings *out,
                             enum outcome outcome)
{
    const uint32_t tasks = facts->step->tasks;

    if (outcome == OUTCOME_DIES)
        return tasks == 1 ? "the task would abort as it starts"
                          : "the tasks would abort as they start";
    return say(out, "each of the %" PRIu32 " tasks would %srun alone as rank 0 of 1, and exit 0",
               tasks, outcome == OUTCOME_SINGLETONS ? "" : "abort, or ");
}

void pmi_set_outcome(const struct facts *facts, const struct findings *out, struct finding *finding,
                     enum outcome outcome)
{
    finding->result = pmi_outcome_text(facts, out, outcome);
    finding->lacks_pmi = true;
    if (outcome == OUTCOME_DIES)
        finding->symptom = SYMPTOM_FAILURE;
    else
        finding->symptom =
            outcome == OUTCOME_SINGLETONS ? SYMPTOM_SINGLETONS : SYMPTOM_SINGLETONS_OR_FAILURE;
}

const char *pmi_type_for(const struct facts *facts, struct findings *out, unsigned types)
{
    const char *installed = facts->cluster ? cluster_type_for(facts->cluster, types) : NULL;

    out->wants |= WANT_CLUSTER;
    if (installed)
        return installed;
    return types & PMI_BIT(PMI_PMI2) ? "pmi2" : "pmix";
}

bool pmi_type_cannot_load(const struct facts *facts, unsigned types)
{
    return facts->cluster && facts->cluster->missing_pmix_library && (types & PMI_BIT(PMI_PMIX)) &&
           !cluster_type_for(facts->cluster, types);
}

const char *pmi_cure(const struct facts *facts, struct findings *out, unsigned types)
{
    const char *type = pmi_type_for(facts, out, types);

    if (pmi_type_cannot_load(facts, types))
        return say(
            out,
            "start the program with its MPI's own mpirun in an allocation; and ask the admins "
            "to install %s, without which Slurm's pmix plugin does not load",
            facts->cluster->missing_pmix_library);
    if (facts->cluster && !cluster_type_for(facts->cluster, types))
        return say(
            out,
            "ask the admins to install Slurm's %s plugin (mpi_%s.so), which this cluster "
            "lacks; until then, start the program with its MPI's own mpirun in an allocation",
            type, type);

    const char *line = srunline_with(out->arena, &facts->step->line, &srun_mpi, type);
    return line ? line : say(out, "run the same srun command with --mpi=%s", type);
}
