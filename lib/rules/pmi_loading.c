#include "rules/pmi_loading.h"

#include "base/env.h"
#include "base/number.h"
#include "program/mpi.h"
#include "program/program.h"
#include "slurm/step.h"

/* What to try under a type, best first. Each list ends with LIBRARY_UNKNOWN. */
static const enum pmi_library *preferences(enum pmi_type type)
{
    static const enum pmi_library none[] = {LIBRARY_UNSET, LIBRARY_SLURM_PMI1, LIBRARY_UNKNOWN};
    static const enum pmi_library pmi2[] = {LIBRARY_PMI2, LIBRARY_UNSET, LIBRARY_UNKNOWN};
    static const enum pmi_library pmix[] = {LIBRARY_PMIX, LIBRARY_SLURM_PMI1, LIBRARY_UNSET,
                                            LIBRARY_UNKNOWN};

    return type == PMI_PMIX ? pmix : type == PMI_PMI2 ? pmi2 : none;
}

bool pmi_layout_is_too_uneven(const struct facts *facts)
{
    const struct layout *layout = &facts->step->layout;
    /* Intel MPI makes a map of its own from these. It is right for an arbitrary layout, and for
     * planes as long as no node gets a second one. */
    const char *distribution = env_get(program_env(facts->program), "SLURM_DISTRIBUTION");
    const uint64_t plane =
        number_or(env_get(program_env(facts->program), "SLURM_DIST_PLANESIZE"), UNLIMITED);

    if (text_starts(distribution, "arbitrary") ||
        (text_starts(distribution, "plane") && plane >= layout_most(layout)))
        return false;
    return facts->program->mpi->pmi_loader.fails_on_uneven_layout && layout_fewest(layout) == 1 &&
           layout_most(layout) >= 3;
}

static enum outcome outcome_without_library(const struct facts *facts, enum pmi_library library)
{
    const struct step *step = facts->step;
    const struct mpi *mpi = facts->program->mpi;

    if (step->tasks == 1)
        return OUTCOME_WORKS;
    if (step->pmi == PMI_PMI2)
        return pmi_layout_is_too_uneven(facts) ? OUTCOME_DIES : OUTCOME_WORKS;
    if (step->pmi == PMI_NONE || library == LIBRARY_MISSING)
        return OUTCOME_SINGLETONS;
    /* It loads libpmix.so by that name, and only if the type is spelled "pmix". */
    if (!mpi->pmi_loader.can_load_pmix || !text_is(step->mpi, "pmix"))
        return OUTCOME_SINGLETONS;
    if (!mpi->pmi_loader.searched)
        return OUTCOME_UNKNOWN;
    return mpi->pmi_loader.finds_plain_libpmix ? OUTCOME_WORKS : OUTCOME_SINGLETONS;
}

enum outcome pmi_outcome_with(const struct facts *facts, enum pmi_library library)
{
    const struct step *step = facts->step;

    /* With PMI_PORT it has a server that is not Slurm's. */
    if (step->pmi == PMI_OTHER || pmi_is_hidden(facts->program) ||
        program_variable(facts->program, "PMI_PORT"))
        return OUTCOME_UNKNOWN;
    switch (library) {
    case LIBRARY_UNSET:
    case LIBRARY_MISSING:
        return outcome_without_library(facts, library);
    case LIBRARY_SLURM_PMI1:
        return pmi_layout_is_too_uneven(facts) ? OUTCOME_DIES : OUTCOME_WORKS;
    case LIBRARY_PMI2:
        return step->pmi == PMI_PMI2 ? OUTCOME_WORKS : OUTCOME_DIES;
    case LIBRARY_PMIX:
        return step->pmi == PMI_PMIX ? OUTCOME_WORKS : OUTCOME_DIES;
    default:
        return OUTCOME_UNKNOWN;
    }
}

enum pmi_library pmi_choose_library(const struct facts *facts, const struct step *step)
{
    const struct mpi *mpi = facts->program->mpi;
    struct facts trial = *facts;

    trial.step = step;
    for (const enum pmi_library *next = preferences(step->pmi); *next != LIBRARY_UNKNOWN; next++) {
        const enum pmi_library library = *next;
        const bool usable = library == LIBRARY_UNSET ||
                            (pmi_library_is_loadable(library) && mpi->pmi_loader.on_node[library] &&
                             (library != LIBRARY_PMIX || mpi->pmi_loader.can_load_pmix));
        if (usable && pmi_outcome_with(&trial, library) == OUTCOME_WORKS)
            return library;
    }
    return LIBRARY_UNKNOWN;
}

unsigned pmi_other_types_that_work(const struct facts *facts)
{
    static const char *const types[] = {"pmi2", "pmix"};
    unsigned working = 0;

    for (size_t i = 0; i < COUNT_OF(types); i++) {
        struct step step = *facts->step;
        step_set_mpi(&step, types[i]);
        if (step.pmi != facts->step->pmi && pmi_choose_library(facts, &step) != LIBRARY_UNKNOWN)
            working |= PMI_BIT(step.pmi);
    }
    return working;
}

enum pmi_library pmi_best_loadable_library(enum pmi_type type)
{
    const enum pmi_library *best = preferences(type);

    return pmi_library_is_loadable(best[0]) ? best[0] : best[1];
}
