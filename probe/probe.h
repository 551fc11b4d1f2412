/* Live trials of the fabric libraries. Each prints what it finds, failures included. */
#ifndef HPCCHECK_PROBE_H
#define HPCCHECK_PROBE_H

#include <stdint.h>

#include "base/arena.h"

/* Opens each adapter and registers memory until that fails or `bound` bytes are pinned. */
void probe_verbs(struct arena *arena, uint64_t bound);

/* Opens that many endpoints at once. */
void probe_psm2(struct arena *arena, uint64_t endpoints);

#endif
