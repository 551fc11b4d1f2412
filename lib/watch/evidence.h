/* Whether what a process has done bears out a finding about it. No I/O. */
#ifndef HPCCHECK_EVIDENCE_H
#define HPCCHECK_EVIDENCE_H

#include "process/connections.h"
#include "process/mpi_start.h"
#include "rules/check.h"

/* What in a process would call MPI_Init. */
enum mpi_caller {
    CALLER_NONE,
    CALLER_EXECUTABLE,
    CALLER_LIBRARY,
    /* It has opened the MPI with dlopen(). Such a process, often an interpreter, may have changed
     * its variables since its exec, which /proc does not show. */
    CALLER_LOADED_CODE,
    /* The process is mpirun, and calls nothing. */
    CALLER_IS_LAUNCHER,
};

enum process_fate {
    FATE_RUNNING,
    FATE_SUCCEEDED,
    FATE_FAILED,
    /* It was told to end, or its parent collected its status before we could read that. */
    FATE_UNKNOWN,
};

struct observation {
    enum mpi_caller caller;
    enum mpi_progress progress;
    enum process_fate fate;
    /* For FATE_FAILED: its exit status, or 0 if a signal killed it. */
    uint8_t exit_status;
    /* How long it has lived since it was found, and since MPI started. */
    int64_t watched_ms;
    int64_t started_ms;
    /* Its status is the task's own. */
    bool is_task;
    /* Its MPI loads a PMI library from a variable that was unset at its exec; and one is loaded. */
    bool may_load_pmi;
    bool has_loaded_pmi;
    /* For how long its launcher's ranks have had fewer CPUs than ranks, if that is suspected. */
    int64_t shared_cpus_ms;
    /* All that its connections have shown so far, if they are suspected. */
    struct connections connections;
};

enum evidence {
    EVIDENCE_AWAITED,
    /* The symptom has not shown, and no longer can. */
    EVIDENCE_AGAINST,
    /* The finding was made from a state that had lasted. */
    EVIDENCE_LASTED,
    EVIDENCE_MPI_STARTED,
    EVIDENCE_RAN_ALONE,
    /* The check has itself been given what the process did. */
    EVIDENCE_SEEN,
    EVIDENCE_FAILED,
};

enum evidence evidence_for(const struct finding *finding, const struct observation *seen);

/* For a finding whose evidence is awaited: whether a failure of the task would be that evidence. */
bool evidence_is_task_failure(const struct finding *finding, const struct observation *seen);

#endif
