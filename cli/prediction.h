/* A step that has not been submitted, made to look as its first node would see it. */
#ifndef HPCCHECK_PREDICTION_H
#define HPCCHECK_PREDICTION_H

#include "inspect/inspect.h"
#include "installation.h"

/* A recorded machine's limits, or else this process's. */
struct memlock prediction_memlock(const struct node *node);

/* A step of this user, in this environment, with `layout` and the PMI type `mpi`. */
struct step prediction_step(struct arena *arena, const struct settings *settings,
                            struct layout layout, const char *mpi, struct strings argv);

/* For a command that is a --multi-prog file's name and then its text. Puts one rank of each line on
 * this node, so that every program is checked. */
void prediction_place_multi_prog(struct arena *arena, struct step *step);

/* From --hpccheck's text if it was given, else from HPCCHECK. Returns NULL, or what is wrong. */
const char *prediction_job_options(struct arena *arena, const struct srunline *line,
                                   struct job_options *job_options);

struct inspection *prediction_inspect(struct arena *arena, const struct settings *settings,
                                      const struct job_options *job_options,
                                      const struct step *step);

/* "ok", "warning", "fixed" or "refused". */
const char *prediction_verdict(const struct inspection *inspection);

void prediction_add_findings(struct json json, const struct inspection *inspection);
void prediction_add_node(struct json json, const struct node *node, const struct memlock *memlock);

void prediction_set_mpi(struct arena *arena, struct step *step, const char *mpi);

#endif
