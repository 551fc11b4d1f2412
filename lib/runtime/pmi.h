/* External PMI client libraries, told apart by their symbols. */
#ifndef HPCCHECK_PMI_H
#define HPCCHECK_PMI_H

#include "elf/loader.h"
#include "runtime/program.h"

enum pmi_library pmi_library_kind(const struct object *library);

/* If `user` gets its PMI from other libraries in the closure, describes that and returns true. */
bool pmi_external_client(struct arena *arena, struct closure closure, const struct object *user,
                         struct pmi_client *client);

/* A preloaded PMI library, or NULL. */
const struct object *pmi_preloaded(struct closure closure);

#endif
