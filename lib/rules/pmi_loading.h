/* What an MPI that loads its PMI library at run time, as Intel MPI does, would do in this step. */
#ifndef HPCCHECK_PMI_LOADING_H
#define HPCCHECK_PMI_LOADING_H

#include "rules/pmi_fit.h"

/* Whether this is a kind of file, as opposed to unset, missing or unknown. */
static inline bool pmi_library_is_loadable(enum pmi_library library)
{
    return library > LIBRARY_UNKNOWN && library < LIBRARY_KINDS;
}

/* Whether one node has a single task and another three or more, and the MPI cannot start that. */
bool pmi_layout_is_too_uneven(const struct facts *facts);

/* What the MPI does if its variable names such a library, with no protocol set. */
enum outcome pmi_outcome_with(const struct facts *facts, enum pmi_library library);

/* The best choice on this node under `step`'s type; LIBRARY_UNKNOWN if nothing works. */
enum pmi_library pmi_choose_library(const struct facts *facts, const struct step *step);

/* The PMI_BIT()s of the other types under which some choice works. */
unsigned pmi_other_types_that_work(const struct facts *facts);

/* The library that the admins should install for that type. */
enum pmi_library pmi_best_loadable_library(enum pmi_type type);

#endif
