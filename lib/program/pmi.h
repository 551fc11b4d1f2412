/* External PMI client libraries, told apart by their symbols. */
#ifndef HPCCHECK_PMI_H
#define HPCCHECK_PMI_H

#include "elf/loader.h"
#include "program/pmi_client.h"

struct program;

enum pmi_library pmi_library_kind(const struct object *library);

/* Whether it offers any PMI interface, of a kind that we know or not. */
bool pmi_is_library(const struct object *object);

/* If `user` gets its PMI from other libraries in the closure, describes that and returns true. */
bool pmi_external_client(struct arena *arena, struct closure closure, const struct object *user,
                         struct pmi_client *client);

/* Looks for the PMI libraries that the program's MPI could be told to load: first as its loader
 * would, and then in `slurm_libraries`. */
void pmi_find_libraries(struct arena *arena, struct program *program,
                        struct strings slurm_libraries);

/* A preloaded PMI library, or NULL. */
const struct object *pmi_preloaded(struct closure closure);

#endif
