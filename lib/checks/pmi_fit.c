#include "checks/pmi_fit.h"

bool pmi_is_hidden(const struct program *program)
{
    for (size_t i = 0; i < program->overridden.count; i++)
        if (text_starts(program->overridden.items[i], "PMI") ||
            text_among(program->overridden.items[i], "SLURM_STEP_ID SLURM_NODELIST SLURM_JOBID"))
            return true;
    return program->env_cleared;
}

bool pmi_tasks_are_separate(const struct step *step)
{
    return step->tasks == 1 || step_asked_for_none(step) == TRI_YES;
}

bool pmi_unsetting_starts_alone(const struct program *program, enum pmi_type type)
{
    const struct mpi *mpi = &program->mpi;

    return program_starts_mpi(program) && (mpi->client.aborts & PMI_BIT(type)) &&
           !pmi_is_hidden(program) &&
           (mpi->family == MPI_OPEN_MPI || mpi->marks[MARK_REJECTS_PMIX]);
}

bool pmi_layout_breaks_intel(const struct facts *facts)
{
    const struct layout *layout = &facts->step->layout;
    /* Intel MPI makes a map of its own from these. It is right for an arbitrary layout, and for
     * planes as long as no node gets a second one. */
    const char *distribution = env_get(facts->program->env, "SLURM_DISTRIBUTION");
    const uint64_t plane =
        number_or(env_get(facts->program->env, "SLURM_DIST_PLANESIZE"), UNLIMITED);

    if (text_starts(distribution, "arbitrary") ||
        (text_starts(distribution, "plane") && plane >= layout_most(layout)))
        return false;
    /* Releases before 2019 have other code. */
    return facts->program->mpi.intel.modern == TRI_YES && layout_fewest(layout) == 1 &&
           layout_most(layout) >= 3;
}

static enum outcome intel_by_itself(const struct facts *facts, enum pmi_library library)
{
    const struct step *step = facts->step;
    const struct mpi *mpi = &facts->program->mpi;

    if (step->tasks == 1)
        return OUTCOME_WORKS;
    if (step->pmi == PMI_PMI2)
        return pmi_layout_breaks_intel(facts) ? OUTCOME_DIES : OUTCOME_WORKS;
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
        return pmi_layout_breaks_intel(facts) ? OUTCOME_DIES : OUTCOME_WORKS;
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
