/* A running process, as /proc shows it. It may end between any two reads, so each can fail. */
#ifndef HPCCHECK_PROCESS_H
#define HPCCHECK_PROCESS_H

#include <sys/types.h>

#include "base/text.h"

struct process {
    pid_t pid;
    /* In clock ticks since boot. It tells this process from a later one with the same id. */
    uint64_t start_time;
    /* The size of all its mappings, which changes with each exec and each library. */
    uint64_t mapped_bytes;
    uint64_t threads;
    /* The CPU time that it has used outside the kernel, in clock ticks. */
    uint64_t user_time;
    /* It has ended with this wait() status, and its parent has not yet collected that. */
    bool is_zombie;
    int wait_status;
    /* The page faults of the children that it has collected, which grow with each. */
    uint64_t child_faults;
};

/* "/proc/PID/NAME" */
const char *process_path(struct arena *arena, pid_t pid, const char *name);

bool process_read(struct arena *arena, pid_t pid, struct process *process);

/* process_read() for the text of /proc/PID/stat. */
bool process_parse_stat(const char *text, struct process *process);

/* The children of all its threads; past MAX_THREADS, only those of its main thread. Stores at most
 * `room`, and returns how many. */
size_t process_children(struct arena *arena, const struct process *process, pid_t *children,
                        size_t room);

/* The strings of "environ" or "cmdline". Empty if they are unreadable or past `limit` bytes, and
 * during an exec and an exit. */
struct strings process_list(struct arena *arena, pid_t pid, const char *name, size_t limit);

/* A small file such as "status", or NULL; and the number after a label in it, or 0. */
const char *process_text(struct arena *arena, pid_t pid, const char *name);
uint64_t process_field(const char *text, const char *label, int base);

/* 0 if unknown. */
pid_t process_parent(struct arena *arena, pid_t pid);

/* A descriptor that becomes readable when the process ends; -1 if it has, or before Linux 5.3. */
int process_open(pid_t pid);

bool process_has_ended(int pidfd);

/* For a process that has ended: its wait() status. False if the kernel no longer tells, which
 * before Linux 6.15 is as soon as its parent has collected it. */
bool process_wait_status(struct arena *arena, const struct process *process, int pidfd,
                         int *status);

#endif
