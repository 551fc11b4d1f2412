/* The engine, for what a step or a job has printed. */
#ifndef HPCCHECK_OUTPUT_H
#define HPCCHECK_OUTPUT_H

#include "inspect/inspect.h"
#include "printed/scan.h"

/* `request` needs only its settings, job options and step. NULL if the scan has nothing to explain.
 */
struct inspection *inspect_output(struct arena *arena, struct request request,
                                  const struct scan *scan);

#endif
