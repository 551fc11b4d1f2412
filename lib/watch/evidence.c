#include "watch/evidence.h"

enum {
    /* An MPI that is going to load its PMI library has done so by then. */
    PMI_LOAD_MS = 200,
    /* An MPI that is going to abort for want of a PMI has done so by then. */
    PMI_ABORT_MS = 2000,
    /* A failure that comes later than this after MPI's start, or mpirun's, is not one of launch. */
    MPI_LAUNCH_MS = 10000,
    LAUNCHER_MS = 30000,
    /* hwloc moves a starting rank from CPU to CPU, so one look at its binding proves nothing. */
    SHARED_CPUS_MS = 250,
    /* Open MPI connects at the first exchange, which most programs have made by then. */
    FIRST_EXCHANGE_MS = 8000,
};

static bool has_started(const struct observation *seen)
{
    return seen->progress == MPI_STARTED;
}

static bool has_outlived_launch(const struct observation *seen)
{
    if (seen->caller == CALLER_IS_LAUNCHER)
        return seen->watched_ms >= LAUNCHER_MS;
    return has_started(seen) && seen->started_ms >= MPI_LAUNCH_MS;
}

static bool may_be_cut_off(const struct observation *seen)
{
    return has_started(seen) && (seen->connections.went_astray || !seen->connections.leave_node);
}

static bool lacks_pmi(const struct finding *finding)
{
    return finding->symptom == SYMPTOM_SINGLETONS || finding->symptom == SYMPTOM_PMI_ABORT ||
           finding->symptom == SYMPTOM_SINGLETONS_OR_ABORT;
}

bool evidence_is_task_failure(const struct finding *finding, const struct observation *seen)
{
    if (finding->symptom == SYMPTOM_SINGLETONS || finding->symptom == SYMPTOM_SHARED_CPUS ||
        (finding->symptom == SYMPTOM_NO_CONNECTION && !may_be_cut_off(seen)) ||
        (finding->symptom == SYMPTOM_AFTER_START && !has_started(seen)))
        return false;
    /* A failure before MPI_Init is the program's own affair, unless the fault would stop it there.
     */
    const bool stops_early =
        finding->symptom == SYMPTOM_FAILURE &&
        (seen->caller == CALLER_EXECUTABLE || seen->caller == CALLER_IS_LAUNCHER);
    return (stops_early || seen->progress != MPI_NOT_STARTED) && !has_outlived_launch(seen);
}

static enum evidence evidence_of_start(const struct finding *finding,
                                       const struct observation *seen)
{
    const bool has_ended = seen->fate != FATE_RUNNING;

    if (!has_started(seen))
        return EVIDENCE_AWAITED;
    switch (finding->symptom) {
    case SYMPTOM_AFTER_START:
    case SYMPTOM_FAULTY_START:
        return seen->caller != CALLER_LOADED_CODE || finding->scope == SCOPE_NODE
                   ? EVIDENCE_MPI_STARTED
                   : EVIDENCE_AWAITED;
    case SYMPTOM_SHARED_CPUS:
        return seen->shared_cpus_ms >= SHARED_CPUS_MS ? EVIDENCE_MPI_STARTED : EVIDENCE_AWAITED;
    case SYMPTOM_NO_CONNECTION:
        return seen->connections.went_astray ||
                       (may_be_cut_off(seen) && seen->started_ms >= FIRST_EXCHANGE_MS)
                   ? EVIDENCE_MPI_STARTED
                   : EVIDENCE_AWAITED;
    case SYMPTOM_SINGLETONS:
        return has_ended || !seen->may_load_pmi || seen->started_ms >= PMI_LOAD_MS
                   ? EVIDENCE_RAN_ALONE
                   : EVIDENCE_AWAITED;
    case SYMPTOM_SINGLETONS_OR_ABORT:
        return seen->fate == FATE_SUCCEEDED || seen->started_ms >= PMI_ABORT_MS ? EVIDENCE_RAN_ALONE
                                                                                : EVIDENCE_AWAITED;
    default:
        return EVIDENCE_AWAITED;
    }
}

enum evidence evidence_for(const struct finding *finding, const struct observation *seen)
{
    if (lacks_pmi(finding) && seen->may_load_pmi && seen->has_loaded_pmi)
        return EVIDENCE_AGAINST;
    if (seen->fate == FATE_FAILED && evidence_is_task_failure(finding, seen) &&
        (finding->failure_status == 0 || finding->failure_status == seen->exit_status))
        return EVIDENCE_FAILED;
    /* No status is needed for a process that has ended inside an MPI_Init that cannot succeed. */
    if (seen->fate == FATE_UNKNOWN && finding->symptom == SYMPTOM_PMI_ABORT &&
        seen->progress != MPI_NOT_STARTED && seen->started_ms < PMI_ABORT_MS &&
        seen->caller != CALLER_LOADED_CODE && !seen->is_task)
        return EVIDENCE_FAILED;

    const enum evidence of_start = evidence_of_start(finding, seen);
    if (of_start != EVIDENCE_AWAITED)
        return of_start;
    if (seen->fate == FATE_RUNNING)
        return has_outlived_launch(seen) ? EVIDENCE_AGAINST : EVIDENCE_AWAITED;
    /* An unknown status is no evidence. But slurmstepd will tell that of the task itself. */
    return seen->fate == FATE_UNKNOWN && seen->is_task && evidence_is_task_failure(finding, seen)
               ? EVIDENCE_AWAITED
               : EVIDENCE_AGAINST;
}
