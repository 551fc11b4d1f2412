/* What the plugin itself prints and logs when there is no plan. */
#ifndef HPCCHECK_FAILURE_H
#define HPCCHECK_FAILURE_H

#include "inspector.h"
#include "policy/mode.h"
#include "shared_page.h"

struct failure {
    const struct inspector_request *request;
    const struct step_identity *step;
    const struct policy *policy;
    struct shared_page *page;
};

/* INSPECTOR_PLANNED here means that the other tasks had stopped waiting. `error` is the
 * inspector's. */
void failure_report(struct arena *arena, const struct failure *failure,
                    enum inspector_result result, int error);

#endif
