/* Seeded choices: the same on every run and machine. */
#ifndef HPCCHECK_RANDOM_H
#define HPCCHECK_RANDOM_H

#include <stdint.h>

#include "unit.h"

/* From 0 to `bound` - 1. */
size_t random_below(uint64_t *state, size_t bound);

/* One of the alternatives that "|" separates. */
const char *random_choice(uint64_t *state, const char *alternatives);

/* Words for scenario_new(). */
const char *random_scenario(uint64_t *state);

/* Calls `trial` with `count` states, each in an arena of its own. UNIT_SEED=N tries others. It
 * returns whether the case put the property to the test, as at least `least` must. */
void random_trials(size_t count, size_t least, bool (*trial)(uint64_t *state));

#endif
