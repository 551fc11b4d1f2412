/* After a task has died of a signal, notes what only slurmstepd knows, and has the inspector
 * explain it. This runs as root, and reads no file. */
#include <signal.h>
#include <string.h>
#include <sys/statvfs.h>
#include <sys/wait.h>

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
    struct death_facts facts;
};

/* By local task; 0 once it has ended. */
static uint32_t pids[DEATH_MAX_TASKS];

/* Only this hook and task_exit give a task's pid. */
int slurm_spank_task_post_fork(spank_t spank, int count, char **arguments)
{
    unsigned task = DEATH_MAX_TASKS;

    (void)count;
    (void)arguments;
    spank_get_item(spank, S_TASK_ID, &task);
    if (task < DEATH_MAX_TASKS)
        spank_get_item(spank, S_TASK_PID, &pids[task]);
    return 0;
}

static void explain(struct arena *arena, void *context)
{
    const struct death *death = context;
    const struct launch *launch = death->launch;
    struct inspector_request request = launch_request(arena, launch, death->spank);
    struct inspector inspector = {&request, .drops_root = true};
    struct plan *plan = arena_alloc(arena, sizeof *plan);

    request.kind = REQUEST_DEATH;
    request.settings.timeout_ms += DEATH_SETTLE_MS;
    request.death = death->facts;
    request.death.pids = pids;
    request.death.pid_count = number_min(request.local_tasks, DEATH_MAX_TASKS);

    const enum inspector_result result = inspector_ask(arena, &inspector, plan);
    inspector_finish(&inspector);
    if (result != INSPECTOR_PLANNED)
        return;
    output_record_as_root(launch->settings, plan_part(plan, PLAN_RECORD));

    /* Slurm adds the last newline. */
    const char *message = plan_part(plan, PLAN_MESSAGES);
    if (!*message)
        return;
    slurm_spank_log("%.*s", (int)strlen(message) - text_ends(message, "\n"), message);
    output_give_head_start();
}

/* The inspector judges what counts as full. With half of it free, there is no need to ask. */
static void look_at_shm(const struct plan *plan, struct death_facts *facts)
{
    struct statvfs shm;

    if (statvfs("/dev/shm", &shm) != 0 || shm.f_bfree >= shm.f_blocks / 2)
        return;
    facts->shm_response = plan->responses[CHECK_SHM_SPACE];
    facts->shm_size = number_times(shm.f_blocks, shm.f_frsize);
    facts->shm_used = number_times(shm.f_blocks - shm.f_bfree, shm.f_frsize);
}

/* The first death on a node shows the most, and the later ones are often its effects. But Slurm
 * collects the dead in any order, so the first SIGILL and the first SIGBUS count too. */
static bool is_first_of_its_kind(uint32_t signal)
{
    static uint32_t seen;
    const bool first = signal == SIGILL || signal == SIGBUS ? !(seen & 1U << signal) : !seen;

    seen |= 1U << signal;
    return first;
}

void death_explain(const struct launch *launch, spank_t spank)
{
    const struct plan *plan = &launch->page->plan;
    struct death death = {launch, spank};
    struct death_facts *facts = &death.facts;
    unsigned task = DEATH_MAX_TASKS;
    int status = 0;

    spank_get_item(spank, S_TASK_ID, &task);
    if (task < DEATH_MAX_TASKS)
        pids[task] = 0;
    spank_get_item(spank, S_TASK_EXIT_STATUS, &status);

    const int signal =
        WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status) - SHELL_SIGNAL_STATUS;
    if (signal < SIGHUP || signal > SIGSYS || plan->refuses ||
        !is_first_of_its_kind((uint32_t)signal))
        return;
    facts->signal = (uint32_t)signal;
    facts->reported_by_shell = !WIFSIGNALED(status);
    if (signal == SIGBUS)
        look_at_shm(plan, facts);
    if (launch_is_parallel(launch))
        facts->signal_response = plan->responses[CHECK_TASK_SIGNAL];
    if (facts->shm_response != RESPONSE_IGNORE || facts->signal_response != RESPONSE_IGNORE)
        arena_run(explain, &death);
}
