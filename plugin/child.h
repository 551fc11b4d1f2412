/* A detached child that answers through a pipe. No crash, hang or leak in it can touch its
 * starter, and it is never the starter's child to wait for, so the task's program cannot see it. */
#ifndef HPCCHECK_CHILD_H
#define HPCCHECK_CHILD_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

enum {
    CHILD_EXTRA_FD = 3
};

struct child {
    /* Runs in the child, with every signal blocked, and does not
     * return. */
    void (*run)(const struct child *child);
    void *context;
    /* Nothing is copied, as with vfork(), but the starter does not wait: an exec can hang on a dead
     * file system. The child may write only to its own stack and to errno, and must keep its uid.
     * So this is only for a task before its exec, which has one thread and is no daemon. */
    bool shares_memory;

    /* child_start() sets the rest. */
    pid_t pid;
    /* -1 before Linux 5.2. The child is then never killed, and ends by its own alarm. */
    int pidfd;
    int read_end;
    int write_end;
    char *stack;
    bool late;
};

/* If it returns true, `child` must stay in place until child_finish(). */
bool child_start(struct child *child);

/* In the child: makes `input`, or /dev/null if that is -1, its standard input and the pipe its
 * standard output. `extra`, unless it is -1, becomes CHILD_EXTRA_FD. All else is closed. The child
 * ends itself soon after `timeout_ms`. */
void child_settle(const struct child *child, int input, int extra, uint32_t timeout_ms);

/* Reads until it has `size` bytes, the child is gone, or the deadline in clock_us()'s terms has
 * passed, which sets child->late. Returns how many bytes it has. */
size_t child_read(struct child *child, void *bytes, size_t size, int64_t deadline);

/* Closes the pipe. With `kill_it`, first kills the child; and if it does not end, root
 * moves it out of the step's cgroups. */
void child_finish(struct child *child, bool kill_it);

#endif
