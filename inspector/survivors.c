#include "survivors.h"

#include <poll.h>
#include <slurm/slurm.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/library.h"
#include "base/number.h"
#include "process/process.h"
#include "slurm/step.h"

enum {
    /* Each pause between two looks is twice as long as the one before. */
    FIRST_PAUSE_MS = 16,
    HEXADECIMAL = 16,
};

/* Returns false, at once, if the deadline has passed. */
static bool pause_before(int64_t deadline, int *pause_ms)
{
    const int64_t left_ms = (deadline - clock_us()) / 1000;

    if (left_ms <= 0)
        return false;
    poll(NULL, 0, left_ms < *pause_ms ? (int)left_ms : *pause_ms);
    *pause_ms *= 2;
    return true;
}

bool ended_by_itself(int signal)
{
    return signal == 0 || signal == SIGSEGV || signal == SIGBUS || signal == SIGFPE ||
           signal == SIGABRT || signal == SIGILL || signal == SIGTRAP || signal == SIGSYS;
}

static bool mask_has(const char *status, const char *label, int signal)
{
    return process_field(status, label, HEXADECIMAL) >> (signal - 1) & 1;
}

/* A process that is ending has SIGKILL pending, is dumping core, or has no memory left. */
static bool is_running(const char *status)
{
    return strstr(status, "\nVmStk:") && !process_field(status, "\nCoreDumping:", 10) &&
           !mask_has(status, "\nShdPnd:", SIGKILL) && !mask_has(status, "\nSigPnd:", SIGKILL);
}

/* A time limit or scancel signals every task, and those that handle it may take a while to end. */
static bool may_have_got_it_too(const char *status, int signal)
{
    return !ended_by_itself(signal) &&
           (mask_has(status, "\nSigCgt:", signal) || mask_has(status, "\nSigIgn:", signal) ||
            mask_has(status, "\nSigBlk:", signal));
}

/* For where /proc is mounted with hidepid. kill() would not do, since it finds zombies too. */
static bool has_not_exited(uint32_t pid)
{
    const int pidfd = process_open((pid_t)pid);
    const bool is_alive = pidfd >= 0 && !process_has_ended(pidfd);

    if (pidfd >= 0)
        close(pidfd);
    return is_alive;
}

static bool survives(struct arena *arena, uint32_t pid, int signal)
{
    const char *status = process_text(arena, (pid_t)pid, "status");

    if (!status)
        return (ended_by_itself(signal) || signal == SIGKILL) && has_not_exited(pid);
    return is_running(status) && !may_have_got_it_too(status, signal);
}

static void note_stack(struct arena *arena, uint32_t pid, struct survivors *survivors)
{
    static const char label[] = "Max stack size";
    const char *status = process_text(arena, (pid_t)pid, "status");
    const char *limits = process_text(arena, (pid_t)pid, "limits");
    const char *line = limits ? strstr(limits, label) : NULL;
    const struct strings values = strings_split(arena, line ? line + strlen(label) : NULL, " ");
    const uint64_t used = number_times(process_field(status, "\nVmStk:", 10), KIB);

    if (values.count < 2 || used <= survivors->stack_used)
        return;
    survivors->stack_used = used;
    survivors->stack_soft = number_or(values.items[0], UNLIMITED);
    survivors->stack_hard = number_or(values.items[1], UNLIMITED);
}

static bool any_survives(struct arena *arena, const struct task_end *end)
{
    for (size_t i = 0; i < end->pid_count; i++)
        if (end->pids[i] && survives(arena, end->pids[i], end->dead_task.signal))
            return true;
    return false;
}

/* slurmstepd waits for this process, so it collects no task meanwhile, and no pid is used again. */
struct survivors survivors_on_this_node(struct arena *arena, const struct task_end *end)
{
    const int64_t deadline = clock_after_ms(DEATH_SETTLE_MS);
    struct survivors survivors = {0};
    int pause_ms = FIRST_PAUSE_MS;

    do {
        if (!any_survives(arena, end))
            return survivors;
    } while (pause_before(deadline, &pause_ms));

    for (size_t i = 0; i < end->pid_count; i++) {
        if (end->pids[i] && survives(arena, end->pids[i], end->dead_task.signal)) {
            survivors.tasks++;
            note_stack(arena, end->pids[i], &survivors);
        }
    }
    return survivors;
}

struct slurm_calls {
    __typeof__(slurm_init) *init;
    __typeof__(slurm_job_step_get_pids) *get_pids;
    __typeof__(slurm_list_pop) *list_pop;
};

/* This is the library that slurmstepd itself uses. Slurm's plugins need its symbols, and name some
 * that only the daemons have. */
static bool load_slurm(struct arena *arena, const struct inspector_request *request,
                       struct slurm_calls *slurm)
{
    const char *found = request->slurm_plugin_directory;
    void *library =
        dlopen(path_from(arena, found ? found : SLURM_PLUGIN_DIRECTORY, "libslurmfull.so"),
               RTLD_LAZY | RTLD_GLOBAL);

    if (!library)
        return false;
    *slurm = (struct slurm_calls){
        LIBRARY_FUNCTION(library, slurm_init),
        LIBRARY_FUNCTION(library, slurm_job_step_get_pids),
        LIBRARY_FUNCTION(library, slurm_list_pop),
    };
    if (!slurm->init || !slurm->get_pids || !slurm->list_pop) {
        dlclose(library);
        return false;
    }
    /* Slurm also looks here, if it reads its configuration again. */
    if (request->slurm_conf)
        setenv("SLURM_CONF", request->slurm_conf, 1);
    slurm->init(request->slurm_conf);
    /* cppcheck-suppress resourceLeak ; the calls point into the library, so it stays loaded */
    return true;
}

/* A node among `nodes`, or among all if that is NULL, that runs tasks of the step and is not this
 * one. Nodes with no tasks answer with an error, so the return code tells nothing. Nothing is
 * freed, since the process is about to end. */
static char *find_running_node(const struct slurm_calls *slurm, const struct step *step,
                               char *nodes)
{
    slurm_step_id_t id = {.job_id = step->job, .step_id = step->id, .step_het_comp = NO_VAL};
    job_step_pids_response_msg_t *response = NULL;

    slurm->get_pids(&id, nodes, &response);
    while (response && response->pid_list) {
        const job_step_pids_t *node = slurm->list_pop(response->pid_list);
        if (!node)
            break;
        if (node->pid_cnt > 0 && !text_is(node->node_name, step->node_name))
            return node->node_name;
    }
    return NULL;
}

struct survivors survivors_on_other_nodes(struct arena *arena,
                                          const struct inspector_request *request,
                                          const struct step *step)
{
    const int64_t deadline = clock_after_ms(DEATH_SETTLE_MS);
    struct slurm_calls slurm;
    int pause_ms = FIRST_PAUSE_MS;
    char *node = load_slurm(arena, request, &slurm) ? find_running_node(&slurm, step, NULL) : NULL;

    /* Given a node's name, Slurm asks that node alone. */
    while (node && pause_before(deadline, &pause_ms))
        node = find_running_node(&slurm, step, node);
    return (struct survivors){.other_node = node};
}
