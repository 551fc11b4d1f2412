/* What the loader checks once it has found every library: versions, processor level and symbols. */
#ifndef HPCCHECK_BINDING_H
#define HPCCHECK_BINDING_H

#include "elf/fault.h"
#include "elf/loader.h"

struct binding_options {
    bool looks_up_symbols;
    /* LD_BIND_NOW */
    bool bind_now;
    /* As in struct platform. */
    unsigned isa_level;
};

/* The first fault that stops the program from starting; or else a lazy one; or FAULT_NONE, also if
 * the search is past its limit. */
struct load_fault binding_fault(struct arena *arena, struct closure closure,
                                struct binding_options options);

#endif
