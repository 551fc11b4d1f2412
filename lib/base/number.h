/* Counts and sizes: reading, showing, and arithmetic that cannot wrap. */
#ifndef HPCCHECK_NUMBER_H
#define HPCCHECK_NUMBER_H

#include <stdint.h>

#include "base/arena.h"

#define KIB (UINT64_C(1) << 10)
#define MIB (UINT64_C(1) << 20)
#define GIB (UINT64_C(1) << 30)
/* No limit, and the result of any overflow. */
#define UNLIMITED UINT64_MAX

/* Reads decimal digits at *cursor and moves past them. False if there are none or too many. */
bool number_take(const char **cursor, uint64_t *value);
/* Likewise, with an optional fraction. Independent of the locale. */
bool number_take_real(const char **cursor, double *value);

/* The whole string as a decimal number; `otherwise` if it is NULL or anything else. */
uint64_t number_or(const char *string, uint64_t otherwise);
/* Likewise for a number that must fit 32 bits. */
uint32_t number32_or(const char *string, uint32_t otherwise);

/* Reads "4096", "64M", "64MB", "1.5 GiB" or "unlimited", in any case. Units are powers of 1024. */
bool size_parse(const char *string, uint64_t *bytes);
/* "64 KiB", "1.5 GiB" or "unlimited". Never rounds up. */
const char *size_text(struct arena *arena, uint64_t bytes);

uint64_t number_times(uint64_t a, uint64_t b);
uint64_t number_plus(uint64_t a, uint64_t b);
uint64_t number_power_of_two(uint64_t exponent);

static inline uint64_t number_min(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t number_max(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

#endif
