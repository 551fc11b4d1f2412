/* A step that has not been submitted, made to look as its first node would see it. */
#ifndef HPCCHECK_REHEARSAL_H
#define HPCCHECK_REHEARSAL_H

#include "inspect.h"
#include "installation.h"

/* A recorded machine's limits, or else this process's. */
struct memlock rehearsal_memlock(const struct node *node);

/* A step of this user, in this environment, with `layout` and the PMI type `mpi`. */
struct step rehearsal_step(struct arena *arena, const struct settings *settings,
                           struct layout layout, const char *mpi, struct strings argv);

/* From --hpccheck's text if it was given, else from HPCCHECK. Returns NULL, or what is wrong. */
const char *rehearsal_words(struct arena *arena, const char *option, struct words *words);

struct inspection *rehearsal_inspect(struct arena *arena, const struct settings *settings,
                                     const struct words *words, const struct step *step);

/* "ok", "warning", "fixed" or "refused". */
const char *rehearsal_verdict(const struct inspection *inspection);

void rehearsal_add_findings(struct json json, const struct inspection *inspection);
void rehearsal_add_node(struct json json, const struct node *node, const struct memlock *memlock);

#endif
