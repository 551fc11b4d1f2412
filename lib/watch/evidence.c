#include "watch/evidence.h"

#include <string.h>

enum {
    /* An MPI that is going to load its PMI library has done so by then. */
    PMI_LOAD_MS = 200,
    /* An MPI that is going to abort for want of a PMI has done so by then. */
    PMI_ABORT_MS = 2000,
    /* A failure that comes later than this after MPI's start, or mpirun's, is not one of launch. */
    MPI_LAUNCH_MS = 10000,
    LAUNCHER_MS = 30000,
    /* An abort early in MPI_Init can fall between two looks. A process that fails this soon after
     * it has loaded its MPI is taken to have tried to start it. */
    QUICK_FAILURE_MS = 500,
    /* A script that passes its program's failure on has ended by then. */
    SCRIPT_END_MS = 5000,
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

static bool may_have_tried_mpi(const struct observation *seen)
{
    if (seen->caller == CALLER_EXECUTABLE || seen->caller == CALLER_IS_LAUNCHER ||
        seen->progress != MPI_NOT_STARTED)
        return true;
    return seen->caller != CALLER_NONE && seen->watched_ms < QUICK_FAILURE_MS;
}

static bool may_be_cut_off(const struct observation *seen)
{
    return has_started(seen) && (seen->connections.went_astray || !seen->connections.leave_node);
}

/* Before launch, such a finding is refused or fixed. */
static bool stops_mpi(const struct finding *finding)
{
    return finding->proposed == ACTION_REFUSE || finding->edit_count > 0;
}

static bool can_explain_failure(const struct finding *finding, const struct observation *seen)
{
    if (finding->symptom == SYMPTOM_SINGLETONS || finding->symptom == SYMPTOM_SHARED_CPUS ||
        (finding->symptom == SYMPTOM_NO_CONNECTION && !may_be_cut_off(seen)) ||
        (finding->symptom == SYMPTOM_AFTER_START && !has_started(seen) && !stops_mpi(finding)))
        return false;
    return may_have_tried_mpi(seen) && !has_outlived_launch(seen);
}

static enum evidence evidence_of_start(const struct finding *finding,
                                       const struct observation *seen)
{
    const bool has_ended = seen->fate != FATE_RUNNING;

    if (!has_started(seen))
        return EVIDENCE_AWAITED;
    switch (finding->symptom) {
    case SYMPTOM_AFTER_START:
        return seen->caller != CALLER_LOADED_CODE || finding->about_node ? EVIDENCE_MPI_STARTED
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
    case SYMPTOM_SINGLETONS_OR_FAILURE:
        return seen->fate == FATE_SUCCEEDED || seen->started_ms >= PMI_ABORT_MS ? EVIDENCE_RAN_ALONE
                                                                                : EVIDENCE_AWAITED;
    default:
        return EVIDENCE_AWAITED;
    }
}

enum evidence evidence_for(const struct finding *finding, const struct observation *seen)
{
    if (finding->lacks_pmi && seen->may_load_pmi && seen->has_loaded_pmi)
        return EVIDENCE_AGAINST;
    if (seen->fate == FATE_FAILED && can_explain_failure(finding, seen) &&
        (finding->failure_status == 0 || finding->failure_status == seen->exit_status))
        return EVIDENCE_FAILED;

    const enum evidence of_start = evidence_of_start(finding, seen);
    if (of_start != EVIDENCE_AWAITED)
        return of_start;
    if (seen->fate == FATE_RUNNING)
        return has_outlived_launch(seen) ? EVIDENCE_AGAINST : EVIDENCE_AWAITED;
    return seen->fate == FATE_UNKNOWN && seen->ended_ms < SCRIPT_END_MS &&
                   can_explain_failure(finding, seen)
               ? EVIDENCE_AWAITED
               : EVIDENCE_AGAINST;
}

bool evidence_is_task_failure(const struct finding *finding, const struct observation *seen)
{
    return can_explain_failure(finding, seen);
}

/* A check words its result for before launch. Once MPI runs, what would happen still may. */
static const char *as_possibility(struct arena *arena, const char *result)
{
    struct text text = {.arena = arena};

    for (const char *would = NULL; (would = strstr(result, " would "));
         result = would + strlen(" would")) {
        text_add_bytes(&text, result, (size_t)(would - result));
        text_add(&text, " may");
    }
    text_add(&text, result);
    return text_string(&text);
}

static const char *who_ran_alone(struct arena *arena, const struct finding *finding, uint32_t tasks)
{
    if (finding->may_be_farm)
        return "the first task ran alone, as will any other that starts it";
    return finding->symptom == SYMPTOM_SINGLETONS
               ? text_format(arena, "each of the %" PRIu32 " tasks ran alone", tasks)
               : text_format(arena, "the %" PRIu32 " tasks did not form one job", tasks);
}

const char *evidence_text(struct arena *arena, const struct finding *finding,
                          enum evidence evidence, uint32_t tasks)
{
    const bool is_prediction = !finding->result || strstr(finding->result, " would ");

    if (evidence == EVIDENCE_RAN_ALONE)
        return text_format(arena,
                           "MPI started without a PMI that fits, so %s; if the tasks are one "
                           "calculation, its results are wrong",
                           who_ran_alone(arena, finding, tasks));
    if (evidence == EVIDENCE_MPI_STARTED)
        return finding->result ? text_format(arena, "MPI has started, and %s",
                                             as_possibility(arena, finding->result))
                               : "MPI has started";
    return is_prediction ? "the program failed, and this is the likely cause" : finding->result;
}
