#include "relay.h"

#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "child.h"
#include "slurm/relay.h"

/* Linux gives /dev/null this number everywhere. */
#define NULL_DEVICE makedev(1, 3)

enum {
    WRITE_MS = 1000
};

static struct {
    bool is_open;
    char srun[sizeof "2147483647"];
    int connection;
} relay;

bool relay_prepare(void)
{
    struct stat status;

    relay.is_open = fstat(STDERR_FILENO, &status) == 0 && S_ISCHR(status.st_mode) &&
                    status.st_rdev == NULL_DEVICE;
    (void)snprintf(relay.srun, sizeof relay.srun, "%d", (int)getpid());
    return relay.is_open;
}

static void run_inspector(const struct child *child)
{
    const char *const argv[] = {INSPECTOR_PATH, RELAY_FLAG, relay.srun, NULL};
    char *const no_variables[] = {NULL};

    child_settle(child, relay.connection, -1, WRITE_MS);
    execve(INSPECTOR_PATH, (char *const *)argv, no_variables);
}

bool relay_take(int connection, const char *token)
{
    struct child child = {run_inspector};
    struct relay_request request;

    if (recv(connection, &request, sizeof request, MSG_PEEK) != sizeof request ||
        memcmp(request.token, token, sizeof request.token) != 0)
        return false;
    if (relay.is_open) {
        relay.is_open = false;
        relay.connection = connection;
        if (child_start(&child))
            child_finish(&child, false);
    }
    close(connection);
    return true;
}
