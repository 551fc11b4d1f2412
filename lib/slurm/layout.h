/* Which tasks run on which nodes, and the process map that Slurm's PMI-2 server makes of it. */
#ifndef HPCCHECK_LAYOUT_H
#define HPCCHECK_LAYOUT_H

#include <stdint.h>

#include "base/text.h"

enum {
    LAYOUT_MAX_NODES = 1 << 20,
    LAYOUT_MAX_TASKS = 1 << 26,
    /* PMI2_MAX_VALLEN, less the NUL. */
    PROCESS_MAP_MAX_BYTES = 1023,
};

struct layout {
    uint32_t *tasks_on;
    /* 0 if the layout is unknown. */
    uint32_t nodes;
    uint32_t tasks;
};

enum distribution_kind {
    DISTRIBUTION_BLOCK,
    DISTRIBUTION_CYCLIC,
    DISTRIBUTION_PLANE,
    DISTRIBUTION_ARBITRARY,
};

struct distribution {
    enum distribution_kind kind;
    uint32_t plane_size;
    /* For an arbitrary one: each task's node. */
    const uint32_t *node_of;
};

/* From Slurm's notation, as in "4(x2),1". Anything malformed gives an unknown layout. */
struct layout layout_parse(struct arena *arena, const char *text);
/* Tasks dealt out as evenly as they go. */
struct layout layout_even(struct arena *arena, uint32_t tasks, uint32_t nodes);
/* From one host name for each task. */
struct layout layout_of_hosts(struct arena *arena, struct strings hosts,
                              struct distribution *distribution);

/* Adds another component's nodes. False if that passes a limit. */
bool layout_append(struct arena *arena, struct layout *layout, const struct layout *more);

uint32_t layout_fewest(const struct layout *layout);
uint32_t layout_most(const struct layout *layout);

/* PMI_process_mapping, as a Slurm of that release (2205 for 22.05) would give it. */
const char *layout_process_map(struct arena *arena, const struct layout *layout,
                               const struct distribution *distribution, unsigned release);

#endif
