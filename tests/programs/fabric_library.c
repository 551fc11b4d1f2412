/* A stand-in for a runtime that no package has, or whose components differ between distributions.
 * It carries the strings in MARKS and the symbols that fabric.mk defines, and sends nothing. */
#include <stdlib.h>

#ifdef TAKES_ENDPOINT
#include "own_endpoint.h"
#endif

#ifndef MARKS
#define MARKS ""
#endif

const char stand_in_marks[] = MARKS;

int stand_in_start(void);

int stand_in_start(void)
{
#ifdef TAKES_ENDPOINT
    /* As Intel MPI does. */
    setenv("PSM2_MULTI_EP", "0", 0);
    if (getenv("PSM2_DEVICES") && !open_endpoint())
        return 1;
#endif
    return 0;
}
