/* What the plugin sends to the inspector: all that only a SPANK hook can see, as plain data. */
#ifndef HPCCHECK_REQUEST_H
#define HPCCHECK_REQUEST_H

#include "policy/settings.h"
#include "slurm/dead_task.h"
#include "slurm/identity.h"

enum request_kind {
    /* The tasks are about to start. */
    REQUEST_LAUNCH,
    /* A batch script is about to start. It is only watched. */
    REQUEST_BATCH,
    /* A task has ended, and there may be something to say. */
    REQUEST_TASK_END,
    REQUEST_KINDS,
};

enum {
    /* How long the other tasks must outlive a dead one before they count as waiting for it. */
    DEATH_SETTLE_MS = 2000,
    /* How many of a node's tasks are looked at for that. */
    DEATH_MAX_TASKS = 1024,
};

/* What slurmstepd saw as a task ended. */
struct task_end {
    enum mode launch_mode;
    /* All zeros unless there is a death to explain. */
    struct dead_task dead_task;
    /* The process ids of the node's tasks. A task that Slurm has seen end has 0. */
    uint32_t *pids;
    size_t pid_count;
    uint32_t run_seconds;
    /* The node's outcome is settled, by this wait status, and the watcher's notes are due. */
    bool concludes;
    uint32_t wait_status;
};

/* Any string here may be NULL. */
struct inspector_request {
    enum request_kind kind;
    /* When the hook began, in clock_us()'s terms. */
    int64_t started_us;
    /* Without `config` and the assignments, which only `hpccheck config` needs. */
    struct settings settings;
    /* The text of --hpccheck or HPCCHECK, if it is valid. */
    const char *job_options;
    const char *slurm_conf;
    const char *slurm_plugin_directory;

    /* The numbers as SPANK gives them. The names are in `env`. */
    struct step_identity step;
    uint32_t local_tasks;
    /* As many as a task can use, and as many as Slurm counts for it. */
    uint32_t cpus;
    uint32_t cpus_per_task;
    uint64_t memory;
    struct strings argv;
    struct strings env;
    struct strings srun_env;
    const char *process_map;
    bool container;
    /* As the task inherited them from slurmd. */
    uint64_t memlock_soft;
    uint64_t memlock_hard;
    bool hard_limit_lifted;

    /* The node's first task, and the device and inode of its standard error. */
    uint32_t task_pid;
    uint64_t stderr_device;
    uint64_t stderr_inode;
    struct batch_output outputs[BATCH_OUTPUTS];
    /* The inspector has been given OBSERVATIONS_FD. */
    bool has_observations;

    struct task_end end;
};

struct text request_encode(struct arena *arena, const struct inspector_request *request);

/* False if the bytes are malformed or of another version. The request's strings point into them. */
bool request_decode(struct arena *arena, const char *bytes, size_t size,
                    struct inspector_request *request);

#endif
