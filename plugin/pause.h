#ifndef HPCCHECK_PAUSE_H
#define HPCCHECK_PAUSE_H

#include <errno.h>

#include "base/clock.h"

static inline void pause_ms(int64_t milliseconds)
{
    struct timespec left = clock_left(clock_after_ms(milliseconds));

    while (nanosleep(&left, &left) != 0 && errno == EINTR)
        continue;
}

#endif
