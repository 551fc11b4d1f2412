#include "failure.h"

#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "base/env.h"
#include "output.h"
#include "wire/record_text.h"

/* It has the fields of any other record, so that a site's tools need no special case. */
static void log_failure(struct arena *arena, const struct failure *failure, const char *cause)
{
    const struct inspector_request *request = failure->request;
    const struct policy *policy = failure->policy;
    const char *mpi = env_value(request->env, "SLURM_MPI_TYPE");
    struct text record = record_start(
        arena, &(struct record_head){failure->step->node_index == 0 ? "step" : "node",
                                     *failure->step, mpi ? mpi : "none",
                                     request->argv.count > 0 ? request->argv.items[0] : NULL,
                                     .policy = policy});

    record_add_string(&record, "seen", "unknown");
    record_add_string(&record, "unseen", cause ? "internal" : "container");
    if (policy->mode != MODE_OFF && policy->settings->logs)
        output_record(
            policy->settings, failure->page,
            record_finish(&record, "", cause, (uint64_t)(clock_us() - request->started_us)));
}

static const char *cause_of(struct arena *arena, const struct failure *failure,
                            enum inspector_result result, int error)
{
    static const char *const causes[] = {
        [INSPECTOR_PLANNED] = "its first task came too late for the others",
        [INSPECTOR_OUT_OF_REACH] = "the inspector cannot be started from inside this container",
        [INSPECTOR_OTHER_VERSION] =
            ("the inspector " INSPECTOR_PATH " is of another version than the plugin"),
        [INSPECTOR_NOT_STARTED] = "the inspection could not be started",
        [INSPECTOR_CRASHED] = "the inspection crashed",
        [INSPECTOR_NO_MEMORY] = "the inspection ran out of memory",
        [INSPECTOR_TOO_LARGE] = "the result was too large",
    };

    if (result == INSPECTOR_MISSING)
        return text_format(arena, "the inspector %s cannot be run: %s", INSPECTOR_PATH,
                           strerror(error));
    if (result == INSPECTOR_LATE)
        return text_format(arena, "the inspection timed out after %" PRIu32 " ms",
                           failure->policy->settings->timeout_ms);
    return causes[result];
}

void failure_report(struct arena *arena, const struct failure *failure,
                    enum inspector_result result, int error)
{
    const struct job_options *job_options = &failure->policy->job_options;
    const char *cause = cause_of(arena, failure, result, error);
    /* These befall every step alike, and a user can do nothing about them. */
    const bool is_routine = result == INSPECTOR_OUT_OF_REACH || result == INSPECTOR_MISSING ||
                            result == INSPECTOR_OTHER_VERSION;

    /* A dead file system fails every node at once, and one line is enough. */
    if (failure->step->node_index == 0 &&
        (is_routine ? job_options->report : policy_prints(failure->policy)))
        output_print(text_format(arena, "hpccheck: warning [internal]: %s; the step %s unchecked\n",
                                 cause, job_options->dry_run ? "is" : "runs"));
    /* A container's program is unknown in any case, which is no error. */
    if (result != INSPECTOR_OUT_OF_REACH)
        log_failure(arena, failure, cause);
    else if (failure->policy->settings->logs_all_steps && failure->step->node_index == 0)
        log_failure(arena, failure, NULL);
}
