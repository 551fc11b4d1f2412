#include "watch/current_command.h"

#include <unistd.h>

/* Each end costs some twenty quick looks, so a script's loop must not go on causing them. */
enum {
    MOST_ENDS = 16
};

static void forget(struct current_command *command)
{
    if (command->pidfd >= 0)
        close(command->pidfd);
    command->pidfd = -1;
}

void current_command_update(struct current_command *command, const struct tree *tree)
{
    /* The last entry is the newest of the deepest processes. */
    const pid_t newest = tree->count > 1 ? tree->entries[tree->count - 1].process.pid : 0;

    if (newest != command->pid)
        forget(command);
    else if (newest != 0 && command->pidfd < 0 && command->ends < MOST_ENDS)
        command->pidfd = process_open(newest);
    command->pid = newest;
}

bool current_command_take_end(struct current_command *command)
{
    if (command->pidfd < 0 || !process_has_ended(command->pidfd))
        return false;
    forget(command);
    command->pid = 0;
    command->ends++;
    return true;
}
