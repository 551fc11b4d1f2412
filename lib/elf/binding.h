/* What the loader checks once it has found every library: versions and the processor level. */
#ifndef HPCCHECK_BINDING_H
#define HPCCHECK_BINDING_H

#include "elf/fault.h"
#include "elf/loader.h"

/* The first fault that stops the program from starting; or FAULT_NONE, also if the search is past
 * its limit. `isa_level` is as in struct platform. */
struct load_fault binding_fault(struct arena *arena, struct closure closure, unsigned isa_level);

#endif
