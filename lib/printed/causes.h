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
};

/* It leaves out what hpccheck has spoken of. */
const struct printed *printed_causes(const struct scan *scan);

#endif
