/* Why glibc's loader, or the kernel before it, cannot start a program. */
#ifndef HPCCHECK_FAULT_H
#define HPCCHECK_FAULT_H

#include "elf/object.h"

enum fault_kind {
    FAULT_NONE,
    /* The loader that the executable names, `name`, does not exist. */
    FAULT_NO_INTERPRETER,
    /* No directory has a usable `name`. `path` may be a file that was passed over, for `flaw`. */
    FAULT_NO_LIBRARY,
    /* The search for `name` ends at `path`, which cannot be loaded, for `flaw`. */
    FAULT_BAD_LIBRARY,
    /* The library `name`, at `path`, lacks `version`. */
    FAULT_NO_VERSION,
    /* Nothing defines the symbol `name`, perhaps of `version`, which should come from `path`. */
    FAULT_NO_SYMBOL,
    /* The same for a function that is looked up only when it is first called. */
    FAULT_NO_LAZY_SYMBOL,
    /* The processor lacks the instruction set `name`. */
    FAULT_NO_ISA_LEVEL,
};

static inline bool fault_is_symbol(enum fault_kind kind)
{
    return kind == FAULT_NO_SYMBOL || kind == FAULT_NO_LAZY_SYMBOL;
}

/* What a kind's comment does not name is NULL. */
struct load_fault {
    enum fault_kind kind;
    /* The object that needs what is lacking. */
    const struct object *needer;
    const char *name;
    const char *version;
    const char *path;
    /* Words that follow the path, such as "is empty". */
    const char *flaw;
};

#endif
