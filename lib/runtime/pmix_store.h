/* PMIx keeps what the ranks publish in a store, which it calls a gds component. */
#ifndef HPCCHECK_PMIX_STORE_H
#define HPCCHECK_PMIX_STORE_H

#include "base/text.h"

#define PMIX_STORE_VARIABLE "PMIX_MCA_gds"
/* Each process keeps a copy of its own. Every release has it. */
#define PMIX_SAFE_STORE "hash"

struct program;

/* The program's PMIx library, if it and the server that its environment describes would share a
 * store that garbles the data from other nodes. Otherwise NULL. */
const char *pmix_store_faulty_client(struct arena *arena, const struct program *program);

#endif
