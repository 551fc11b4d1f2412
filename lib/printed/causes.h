/* Which of the texts in an output explain it. */
#ifndef HPCCHECK_CAUSES_H
#define HPCCHECK_CAUSES_H

#include "printed/scan.h"

struct printed {
    /* The best explanations, in the order in which they were printed, and one for each ID. */
    const struct printed_line **lines;
    size_t count;
    /* They are causes or notices. */
    bool names_cause;
    /* Open MPI's mpirun has garbled the ranks' own messages, as 4.1 often does with PMIx 4. */
    bool is_garbled;
};

/* It leaves out what hpccheck has spoken of. */
const struct printed *printed_causes(const struct scan *scan);

#endif
