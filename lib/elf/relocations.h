/* Which symbols the loader looks up for an object, and when. */
#ifndef HPCCHECK_RELOCATIONS_H
#define HPCCHECK_RELOCATIONS_H

#include "elf/object.h"

enum lookup_time {
    LOOKUP_NEVER,
    LOOKUP_AT_FIRST_CALL,
    LOOKUP_AT_START,
};

/* For the dynamic symbols below `count`, a byte each that holds an enum lookup_time. `bind_now` is
 * LD_BIND_NOW. */
const uint8_t *relocations_lookup_times(struct arena *arena, const struct object *object,
                                        size_t count, bool bind_now);

struct symbol_indices {
    uint32_t *items;
    size_t count;
};

/* The variables of which an executable holds a copy. It defines them, yet a library must too. */
struct symbol_indices relocations_copies(struct arena *arena, const struct object *executable);

#endif
