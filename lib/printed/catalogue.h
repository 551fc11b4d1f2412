/* Every runtime's failure texts, prepared for one pass over a job's output. */
#ifndef HPCCHECK_CATALOGUE_H
#define HPCCHECK_CATALOGUE_H

#include "elf/marks.h"
#include "program/failure_text.h"

struct catalogue {
    /* A row for each phrase. */
    struct strings phrases;
    const struct failure_text **texts;
    const struct runtime **runtimes;
    size_t count;
    const struct mark_set *set;
};

const struct catalogue *catalogue_new(struct arena *arena);

#endif
