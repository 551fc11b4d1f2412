#include "checks/pmi_fit.h"

bool pmi_is_hidden(const struct program *program)
{
    for (size_t i = 0; i < program->overridden.count; i++)
        if (text_starts(program->overridden.items[i], "PMI") ||
            text_among(program->overridden.items[i], "SLURM_STEP_ID SLURM_NODELIST SLURM_JOBID"))
            return true;
    return program->env_cleared;
}

bool pmi_lone_task_curable(const struct facts *facts)
{
    const struct mpi *mpi = &facts->program->mpi;

    return facts->step->tasks == 1 && program_starts_mpi(facts->program) &&
           (mpi->client.aborts & PMI_BIT(facts->step->pmi)) && !pmi_is_hidden(facts->program) &&
           (mpi->family == MPI_OPEN_MPI || mpi->marks[MARK_REJECTS_PMIX]);
}

bool pmi_layout_is_lopsided(const struct facts *facts)
{
    const struct step *step = facts->step;

    /* Releases before 2019 have other code. Slurm's maps hide an arbitrary layout. */
    return facts->program->mpi.intel.modern == TRI_YES && layout_fewest(&step->layout) == 1 &&
           layout_most(&step->layout) >= 3 &&
           !text_starts(env_get(step->env, "SLURM_DISTRIBUTION"), "arbitrary");
}

static enum outcome intel_by_itself(const struct facts *facts, enum pmi_library library)
{
    const struct step *step = facts->step;
    const struct mpi *mpi = &facts->program->mpi;

    if (step->tasks == 1)
        return OUTCOME_WORKS;
    if (step->pmi == PMI_PMI2)
        return pmi_layout_is_lopsided(facts) ? OUTCOME_DIES : OUTCOME_WORKS;
    if (step->pmi == PMI_NONE || library == LIBRARY_MISSING)
        return OUTCOME_SINGLETONS;
    /* It loads libpmix.so by that name, and only if the type is spelled "pmix". */
    if (!mpi->marks[MARK_LOADS_PMIX] || !text_is(step->mpi, "pmix"))
        return OUTCOME_SINGLETONS;
    if (!mpi->intel.searched)
        return OUTCOME_UNKNOWN;
    return mpi->intel.finds_plain_libpmix ? OUTCOME_WORKS : OUTCOME_SINGLETONS;
}

enum outcome pmi_intel_outcome(const struct facts *facts, enum pmi_library library)
{
    const struct step *step = facts->step;

    /* With PMI_PORT it has a server that is not Slurm's. */
    if (step->pmi == PMI_OTHER || pmi_is_hidden(facts->program) ||
        env_value(facts->program->env, "PMI_PORT"))
        return OUTCOME_UNKNOWN;
    switch (library) {
    case LIBRARY_UNSET:
    case LIBRARY_MISSING:
        return intel_by_itself(facts, library);
    case LIBRARY_SLURM_PMI1:
        return pmi_layout_is_lopsided(facts) ? OUTCOME_DIES : OUTCOME_WORKS;
    case LIBRARY_PMI2:
        return step->pmi == PMI_PMI2 ? OUTCOME_WORKS : OUTCOME_DIES;
    case LIBRARY_PMIX:
        return step->pmi == PMI_PMIX ? OUTCOME_WORKS : OUTCOME_DIES;
    default:
        return OUTCOME_UNKNOWN;
    }
}

const char *pmi_step_type(const struct facts *facts, struct findings *out)
{
    const struct step *step = facts->step;
    const char *source = "";

    out->wants |= WANT_CLUSTER;
    if (step->origin == ORIGIN_VARIABLE)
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

const char *pmi_type_for(const struct facts *facts, struct findings *out, unsigned types)
{
    const char *installed = facts->cluster ? cluster_type_for(facts->cluster, types) : NULL;

    out->wants |= WANT_CLUSTER;
    if (installed)
        return installed;
    return types & PMI_BIT(PMI_PMI2) ? "pmi2" : "pmix";
}

const char *pmi_cure(const struct facts *facts, struct findings *out, unsigned types)
{
    const char *type = pmi_type_for(facts, out, types);

    if (facts->cluster && !cluster_type_for(facts->cluster, types))
        return say(
            out,
            "ask the admins to install Slurm's %s plugin (mpi_%s.so), which this cluster "
            "lacks; until then, start the program with its MPI's own mpirun in an allocation",
            type, type);

    const char *line = srunline_with(out->arena, &facts->step->line, &srun_mpi, type);
    return line ? line : say(out, "run the same srun command with --mpi=%s", type);
}
