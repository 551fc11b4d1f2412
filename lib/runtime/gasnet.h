/* GASNet, which is linked statically into a program or one of its libraries. */
#ifndef HPCCHECK_GASNET_H
#define HPCCHECK_GASNET_H

#include "elf/loader.h"
#include "runtime/marks.h"

/* Fills in program->gasnet. `own` holds the executable's marks. */
void gasnet_identify(struct arena *arena, struct closure closure, const struct marks *own,
                     struct program *program);

#endif
