#include "slurm/backoff.h"

enum {
    LAUNCH_STEP_MS = 500,
    /* For the first node's signal to reach the others. */
    SIGNAL_MS = 1000,
    DOUBLING_MS = 600,
    ONE = 1024,
};

/* `unit` times the binary logarithm of `value` / ONE, as a straight line between powers of two. */
static uint32_t scaled_log(uint64_t value, uint32_t unit)
{
    uint32_t whole = 0;

    for (; value >= (uint64_t)2 * ONE; value /= 2)
        whole += unit;
    return value > ONE ? whole + (uint32_t)((value - ONE) * unit / ONE) : whole;
}

uint32_t backoff_launch_ms(uint32_t nodes)
{
    return LAUNCH_STEP_MS + scaled_log((uint64_t)nodes * ONE, LAUNCH_STEP_MS);
}

uint32_t backoff_ms(uint32_t node_index, uint32_t nodes)
{
    /* Multiples of the golden ratio spread evenly, for neighbours as for every nth node. */
    const uint32_t share = node_index * UINT32_C(2654435769);
    const uint64_t turn = ((uint64_t)share * nodes) / (((uint64_t)UINT32_MAX + 1) / ONE);

    if (node_index == 0)
        return 0;
    return backoff_launch_ms(nodes) + SIGNAL_MS + scaled_log(ONE + turn / 2, DOUBLING_MS);
}
