/* What the plugin sends to the inspector: all that only a SPANK hook can see, as plain data. */
#ifndef HPCCHECK_REQUEST_H
#define HPCCHECK_REQUEST_H

#include "inspect/death.h"
#include "policy/settings.h"
#include "slurm/identity.h"

enum request_kind {
    /* The tasks are about to start. */
    REQUEST_LAUNCH,
    /* A batch script is about to start. It is only watched. */
    REQUEST_BATCH,
    /* A task has died of a signal. */
    REQUEST_DEATH,
    REQUEST_KINDS,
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
    uint32_t cpus;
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
    /* The inspector has been given EXIT_REPORT_FD. */
    bool has_exit_report;

    struct death_facts death;
};

struct text request_encode(struct arena *arena, const struct inspector_request *request);

/* False if the bytes are malformed or of another version. The request's strings point into them. */
bool request_decode(struct arena *arena, const char *bytes, size_t size,
                    struct inspector_request *request);

#endif
