#ifndef HPCCHECK_CLOCK_H
#define HPCCHECK_CLOCK_H

#include <stdint.h>
#include <time.h>

/* Microseconds from an arbitrary start, the same for every process on the node. */
static inline int64_t clock_us(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static inline int64_t clock_after_ms(int64_t milliseconds)
{
    return clock_us() + milliseconds * 1000;
}

/* The time left until a deadline in clock_us()'s terms; zero once it has passed. */
static inline struct timespec clock_left(int64_t deadline)
{
    const int64_t left = deadline - clock_us();

    if (left <= 0)
        return (struct timespec){0};
    return (struct timespec){.tv_sec = left / 1000000, .tv_nsec = left % 1000000 * 1000};
}

#endif
