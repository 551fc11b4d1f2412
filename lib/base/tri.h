#ifndef HPCCHECK_TRI_H
#define HPCCHECK_TRI_H

#include <stdbool.h>

/* A fact that may be unknown. Zeroed memory is unknown. */
enum tri {
    TRI_UNKNOWN,
    TRI_NO,
    TRI_YES,
};

static inline enum tri tri_from(bool value)
{
    return value ? TRI_YES : TRI_NO;
}

#endif
