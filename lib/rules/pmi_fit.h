/* What the PMI checks share. */
#ifndef HPCCHECK_PMI_FIT_H
#define HPCCHECK_PMI_FIT_H

#include "program/pmi_client.h"
#include "rules/check.h"

enum outcome {
    OUTCOME_UNKNOWN,
    OUTCOME_WORKS,
    OUTCOME_SINGLETONS,
    OUTCOME_DIES,
};

/* Whether a wrapper takes away or changes the variables by which a runtime finds Slurm. */
bool pmi_is_hidden(const struct program *program);

/* Whether each task is meant to run alone: there is only one, or the user chose --mpi=none. */
bool pmi_tasks_are_separate(const struct step *step);

/* Whether the MPI aborts under that type, but starts alone once some variables are unset. */
bool pmi_unsetting_starts_alone(const struct program *program, enum pmi_type type);

/* "--mpi=pmix (the site default)". */
const char *pmi_step_type(const struct facts *facts, struct findings *out);

/* "the 4 tasks would not find each other ..." */
struct result pmi_result(const struct facts *facts, const struct findings *out,
                         enum outcome outcome);

/* For a finding that the program has no PMI that fits: sets its result and its symptom. */
void pmi_set_outcome(const struct facts *facts, const struct findings *out, struct finding *finding,
                     enum outcome outcome);

/* An installed type in the set, or else the one that should be installed. */
const char *pmi_type_for(const struct facts *facts, struct findings *out, unsigned types);

/* Whether the only installed type in the set is a pmix that lacks its library. */
bool pmi_type_cannot_load(const struct facts *facts, unsigned types);

/* Adds the cures that make the tasks one job under a type in the set. `also` is another change that
 * this takes, or NULL. */
void pmi_add_cures(const struct facts *facts, struct findings *out, struct finding *finding,
                   unsigned types, const char *also);

/* For an MPI of which pmi_unsetting_starts_alone() holds: how the user unsets those variables. */
const char *pmi_unsetting_cure(const struct facts *facts, const struct findings *out,
                               struct strings names);

/* For an MPI that can run alone: all that it takes to have each task do so. */
const char *pmi_separate_runs_cure(const struct facts *facts, struct findings *out);

#endif
