/* After a task has died of SIGBUS, notes how full /dev/shm is, and has the inspector explain it.
 * This runs as root, and reads no file. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/number.h"
#include "inspector.h"
#include "launch.h"
#include "output.h"

/* How a shell reports a command that a signal has ended. */
enum {
    SHELL_SIGNAL_STATUS = 128
};

struct death {
    const struct launch *launch;
    spank_t spank;
    struct statvfs shm;
};

/* NULL if unknown. */
static const char *own_name(struct arena *arena)
{
    enum {
        NAME_BYTES = 256
    };
    char *name = arena_alloc(arena, NAME_BYTES);

    if (getenv("SLURMD_NODENAME"))
        return getenv("SLURMD_NODENAME");
    return gethostname(name, NAME_BYTES - 1) == 0 ? name : NULL;
}

static void explain(struct arena *arena, void *context)
{
    const struct death *death = context;
    const struct launch *launch = death->launch;
    struct inspector_request request = launch_request(arena, launch, death->spank);
    struct inspector inspector = {&request, .drops_root = true};
    struct plan *plan = arena_alloc(arena, sizeof *plan);

    request.kind = REQUEST_DEATH;
    request.death = (struct death_facts){
        .node_name = own_name(arena),
        .shm_size = number_times(death->shm.f_blocks, death->shm.f_frsize),
        .shm_used = number_times(death->shm.f_blocks - death->shm.f_bfree, death->shm.f_frsize),
        .prints = launch->page->plan.responses[CHECK_SHM_SPACE] == RESPONSE_PRINT,
    };

    const enum inspector_result result = inspector_ask(arena, &inspector, plan);
    inspector_finish(&inspector);
    if (result != INSPECTOR_PLANNED)
        return;
    output_record_as_root(launch->settings, plan_part(plan, PLAN_RECORD));

    /* Slurm adds the last newline. */
    const char *message = plan_part(plan, PLAN_MESSAGES);
    if (*message)
        slurm_spank_log("%.*s", (int)strlen(message) - text_ends(message, "\n"), message);
}

static bool died_of_sigbus(spank_t spank)
{
    int status = 0;

    spank_get_item(spank, S_TASK_EXIT_STATUS, &status);
    return WIFSIGNALED(status) ? WTERMSIG(status) == SIGBUS
                               : WEXITSTATUS(status) == SHELL_SIGNAL_STATUS + SIGBUS;
}

void death_explain(const struct launch *launch, spank_t spank)
{
    static bool sigbus_seen;
    struct death death = {launch, spank};

    /* Only the first death shows anything: each one frees more of /dev/shm. */
    if (sigbus_seen || !died_of_sigbus(spank))
        return;
    sigbus_seen = true;
    if (launch->page->plan.responses[CHECK_SHM_SPACE] == RESPONSE_IGNORE)
        return;
    /* The inspector judges what counts as full. With half of it free, there is no need to ask. */
    if (statvfs("/dev/shm", &death.shm) == 0 && death.shm.f_bfree < death.shm.f_blocks / 2)
        arena_run(explain, &death);
}
