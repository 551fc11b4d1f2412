/* After a task has died of SIGBUS, notes how full /dev/shm is, and has the inspector explain it.
 * This runs as root, and reads no file. */
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/number.h"
#include "inspector.h"
#include "launch.h"
#include "output.h"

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

    request.kind = REQUEST_SIGBUS;
    request.sigbus = (struct sigbus_facts){
        .node_name = own_name(arena),
        .shm_size = number_times(death->shm.f_blocks, death->shm.f_frsize),
        .shm_used = number_times(death->shm.f_blocks - death->shm.f_bfree, death->shm.f_frsize),
        .prints = launch->page->plan.on_sigbus == SIGBUS_PRINT,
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

void sigbus_explain(const struct launch *launch, spank_t spank)
{
    struct death death = {launch, spank};

    /* The inspector judges what counts as full. With half of it free, there is no need to ask. */
    if (statvfs("/dev/shm", &death.shm) == 0 && death.shm.f_bfree < death.shm.f_blocks / 2)
        arena_run(explain, &death);
}
