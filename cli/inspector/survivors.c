#include "survivors.h"

#include <poll.h>
#include <signal.h>
#include <slurm/slurm.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/library.h"
#include "base/number.h"
#include "slurm/step.h"

enum {
    /* Each pause between two looks is twice as long as the one before. */
    FIRST_PAUSE_MS = 16
};
#define MAX_PROC_FILE_BYTES (64 * KIB)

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

bool signal_is_fault(uint32_t signal)
{
    return signal == SIGSEGV || signal == SIGBUS || signal == SIGFPE || signal == SIGABRT ||
           signal == SIGILL || signal == SIGTRAP || signal == SIGSYS;
}

static const char *proc_text(struct arena *arena, uint32_t pid, const char *name)
{
    return file_text(arena, text_format(arena, "/proc/%" PRIu32 "/%s", pid, name),
                     MAX_PROC_FILE_BYTES);
}

/* The number on the line that starts with `label`; 0 if there is none. */
static uint64_t status_number(const char *status, const char *label, int base)
{
    const char *line = strstr(status, label);

    return line ? strtoull(line + strlen(label), NULL, base) : 0;
}

static bool mask_has(const char *status, const char *label, uint32_t signal)
{
    enum {
        HEXADECIMAL = 16
    };

    return status_number(status, label, HEXADECIMAL) >> (signal - 1) & 1;
}

/* A process that is ending has SIGKILL pending, is dumping core, or has no memory left. */
static bool is_running(const char *status)
{
    return strstr(status, "\nVmStk:") && !status_number(status, "\nCoreDumping:", 10) &&
           !mask_has(status, "\nShdPnd:", SIGKILL) && !mask_has(status, "\nSigPnd:", SIGKILL);
}

/* A time limit or scancel signals every task, and those that handle it may take a while to end. */
static bool may_have_got_it_too(const char *status, uint32_t signal)
{
    return !signal_is_fault(signal) &&
           (mask_has(status, "\nSigCgt:", signal) || mask_has(status, "\nSigIgn:", signal) ||
            mask_has(status, "\nSigBlk:", signal));
}

/* For where /proc is mounted with hidepid. kill() would not do, since it finds zombies too. */
static bool has_not_exited(uint32_t pid)
{
#ifdef SYS_pidfd_open
    struct pollfd process = {.fd = (int)syscall(SYS_pidfd_open, pid, 0), .events = POLLIN};

    if (process.fd < 0)
        return false;

    const bool alive = poll(&process, 1, 0) == 0;
    close(process.fd);
    return alive;
#else
    (void)pid;
    return false;
#endif
}

static bool survives(struct arena *arena, uint32_t pid, uint32_t signal)
{
    const char *status = proc_text(arena, pid, "status");

    if (!status)
        return (signal_is_fault(signal) || signal == SIGKILL) && has_not_exited(pid);
    return is_running(status) && !may_have_got_it_too(status, signal);
}

static void note_stack(struct arena *arena, uint32_t pid, struct survivors *survivors)
{
    static const char label[] = "Max stack size";
    const char *status = proc_text(arena, pid, "status");
    const char *limits = proc_text(arena, pid, "limits");
    const char *line = limits ? strstr(limits, label) : NULL;
    const struct strings values = strings_split(arena, line ? line + strlen(label) : NULL, " ");
    const uint64_t used = status ? number_times(status_number(status, "\nVmStk:", 10), KIB) : 0;

    if (values.count < 2 || used <= survivors->stack_used)
        return;
    survivors->stack_used = used;
    survivors->stack_soft = number_or(values.items[0], UNLIMITED);
    survivors->stack_hard = number_or(values.items[1], UNLIMITED);
}

static bool any_survives(struct arena *arena, const struct death_facts *death)
{
    for (size_t i = 0; i < death->pid_count; i++)
        if (death->pids[i] && survives(arena, death->pids[i], death->signal))
            return true;
    return false;
}

/* slurmstepd waits for this process, so it collects no task meanwhile, and no pid is used again. */
struct survivors survivors_on_this_node(struct arena *arena, const struct death_facts *death)
{
    const int64_t deadline = clock_after_ms(DEATH_SETTLE_MS);
    struct survivors survivors = {0};
    int pause_ms = FIRST_PAUSE_MS;

    do {
        if (!any_survives(arena, death))
            return survivors;
    } while (pause_before(deadline, &pause_ms));

    for (size_t i = 0; i < death->pid_count; i++) {
        if (death->pids[i] && survives(arena, death->pids[i], death->signal)) {
            survivors.tasks++;
            note_stack(arena, death->pids[i], &survivors);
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
