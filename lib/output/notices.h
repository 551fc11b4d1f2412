/* The IDs that messages carry although they are no findings: they are about hpccheck itself. */
#ifndef HPCCHECK_NOTICES_H
#define HPCCHECK_NOTICES_H

#include "rules/check.h"

enum {
    NOTICE_COUNT = 2
};

/* Only the ID and the prose are filled in. */
extern const struct check notices[NOTICE_COUNT];

#endif
