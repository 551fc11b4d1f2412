/* PMI types, and which of them a runtime can use. */
#ifndef HPCCHECK_PMI_CLIENT_H
#define HPCCHECK_PMI_CLIENT_H

#include "base/text.h"

enum pmi_type {
    PMI_NONE,
    PMI_PMI2,
    PMI_PMIX,
    /* Such as cray_shasta. Nothing is known of it. */
    PMI_OTHER,
};

#define PMI_BIT(type) (1U << (type))
#define PMI_EVERY (PMI_BIT(PMI_NONE) | PMI_BIT(PMI_PMI2) | PMI_BIT(PMI_PMIX))

/* How a runtime finds its peers. The sets are of PMI_BIT()s; with an empty `fits` it is unknown. */
struct pmi_client {
    unsigned fits;
    /* Types that might work too. */
    unsigned unsure;
    /* Types under which it certainly dies, even with one task. */
    unsigned aborts;
    /* Types under which each task certainly runs alone. */
    unsigned singletons;
    /* The prefix of the variables that make it look for a server. If there is one, unsetting them
     * lets a task that would abort start alone. */
    const char *server_variables;
    /* The variables that choose the protocol of a built-in client. The first that is set wins. */
    struct strings version_variables;
    /* A wrong protocol stops it even when it has no server to talk to. */
    bool version_matters_alone;
    /* Completes "which ...". */
    const char *description;
};

enum pmi_library {
    LIBRARY_UNKNOWN,
    LIBRARY_SLURM_PMI1,
    LIBRARY_PMI2,
    LIBRARY_PMIX,
    LIBRARY_KINDS,
    /* For a variable that should name one. */
    LIBRARY_UNSET,
    LIBRARY_MISSING,
};

#endif
