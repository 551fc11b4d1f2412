#include "slurm/backoff.h"

enum {
    WIDEST_SLOT_MS = 600
};

uint32_t backoff_ms(uint32_t node_index, uint32_t nodes)
{
    if (node_index == 0)
        return 0;

    /* The middle node, then the quarters, and so on: in any run of neighbours, exactly one index
     * ends in the most zero bits. */
    const uint32_t highest = nodes > node_index ? nodes - 1 : node_index;
    const uint32_t last_slot = 31U - (uint32_t)__builtin_clz(highest);
    const uint32_t slot = last_slot - (uint32_t)__builtin_ctz(node_index);
    const uint32_t width = last_slot > 0 ? (BACKOFF_MAX_MS - BACKOFF_MIN_MS) / last_slot : 0;
    return BACKOFF_MIN_MS + slot * (width < WIDEST_SLOT_MS ? width : WIDEST_SLOT_MS);
}
