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
    /* The processor lacks the instruction set `name`. */
    FAULT_NO_ISA_LEVEL,
};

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
