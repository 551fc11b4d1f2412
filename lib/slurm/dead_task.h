/* A task that has died of a signal or exited with an error, and those that have outlived it. */
#ifndef HPCCHECK_DEAD_TASK_H
#define HPCCHECK_DEAD_TASK_H

#include <signal.h>
#include <sys/wait.h>

#include "node/node.h"

/* A shell reports a command that a signal has ended as this plus the signal. */
#define SHELL_SIGNAL_STATUS 128

/* As by scancel, Ctrl-C or a time limit. */
static inline bool status_is_cancellation(int wait_status)
{
    const int signal = WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : 0;

    return signal == SIGTERM || signal == SIGKILL || signal == SIGINT;
}

struct dead_task {
    uint32_t rank;
    /* One of these two is 0. */
    int signal;
    uint8_t exit_status;
    /* For an exit: the command that the launch did not find on this node, or NULL; and whether the
     * task is an MPI rank that has not told Slurm's PMI-2 server of its MPI_Finalize. */
    const char *missing_command;
    bool left_mpi_open;
    /* All that was seen is an exit status of 128 plus the signal. */
    bool reported_by_shell;
    /* The step is known to run a parallel program. */
    bool is_parallel;
    /* /dev/shm just after a SIGBUS, unless it was half empty. Otherwise zeros. */
    struct shm shm;
};

static inline bool dead_task_exists(const struct dead_task *task)
{
    return task->signal != 0 || task->exit_status != 0;
}

/* A task that has died has already released its own pages. In a test that filled 64 MiB, 55 MiB
 * were still in use. */
static inline bool dead_task_filled_shm(const struct dead_task *task)
{
    return task->shm.size > 0 && task->shm.used >= task->shm.size / 4 * 3;
}

struct survivors {
    /* On the dead task's own node. */
    uint32_t tasks;
    /* If there are none of those: another node that still runs tasks, or NULL. */
    const char *other_node;
    /* The deepest stack among those tasks, and its limits; 0 if unknown. */
    uint64_t stack_used;
    uint64_t stack_soft;
    uint64_t stack_hard;
};

#endif
