#include "srun_trouble.h"

#include <errno.h>
#include <poll.h>
#include <slurm/slurm_errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/env.h"
#include "child.h"
#include "slurm/identity.h"
#include "slurm/srun_trouble.h"
#include "slurm/variables.h"

enum {
    /* slurmctld makes a step in far less, unless the step must wait. */
    PATIENCE_MS = 1000,
    EXPLANATION_MS = 2000,
    EVENT_BYTES = 128,
};

static struct {
    pid_t pid;
    uint32_t job;
    uint32_t step;
    /* A step that runs may be waiting for this srun. */
    bool may_deadlock;
    /* What a failure would mean now. */
    enum srun_trouble stage;

    struct child child;
    bool has_child;
    int patience_ms;
    /* The inspector's arguments. */
    struct strings argv;
    char event[EVENT_BYTES];
    /* When srun started, and the sizes that its standard output and error had then. */
    time_t started;
    struct stat outputs[2];
} srun;

static void run_inspector(const struct child *child)
{
    struct pollfd srun_has_left = {.fd = STDOUT_FILENO};
    char *const no_variables[] = {NULL};

    /* Only standard input is kept, so srun's standard error travels there. */
    child_settle(child, STDERR_FILENO, -1, EXPLANATION_MS);
    dup2(STDIN_FILENO, STDERR_FILENO);
    if (poll(&srun_has_left, 1, srun.patience_ms) == 0)
        execve(INSPECTOR_PATH, (char *const *)srun.argv.items, no_variables);
}

static void start_child(enum srun_trouble trouble, uint8_t status, int patience_ms)
{
    (void)snprintf(srun.event, sizeof srun.event, "%d,%d,%d,%u,%u,%jd,%jd,%jd", (int)trouble,
                   (int)srun.pid, status, srun.job, srun.step, (intmax_t)srun.started,
                   (intmax_t)srun.outputs[0].st_size, (intmax_t)srun.outputs[1].st_size);
    srun.patience_ms = patience_ms;
    srun.child = (struct child){run_inspector};
    srun.has_child = child_start(&srun.child);
}

static void stop_child(void)
{
    if (srun.has_child)
        child_finish(&srun.child, true);
    srun.has_child = false;
}

/* srun prints errno just before it exits. */
static enum srun_trouble trouble_of(int error)
{
    if (error == ESLURMD_CPU_BIND_ERROR)
        return SRUN_BAD_BINDING;
    return srun.stage == SRUN_NO_STEP && error == ESLURM_INVALID_GRES ? SRUN_BAD_GRES : srun.stage;
}

/* srun calls no hook when it fails early, and tells none its status. The plugin is linked with
 * -z nodelete, so that this is still there after srun has unloaded its plugins. */
__attribute__((cold)) static void explain_failure(int status, void *unused)
{
    const enum srun_trouble trouble = trouble_of(errno);
    char byte = 0;

    (void)unused;
    if (status == 0 || !trouble || getpid() != srun.pid)
        return;
    stop_child();
    start_child(trouble, (uint8_t)status, 0);
    if (srun.has_child)
        child_read(&srun.child, &byte, 1, clock_after_ms(EXPLANATION_MS));
    stop_child();
}

/* Hydra numbers its groups of processes, and all but group 0 come of MPI_Comm_spawn. In the
 * encoded command line, each word follows its length. */
static bool may_serve_spawn(void)
{
    const char *line = getenv(SRUN_VARIABLE_COMMAND);

    return line && strstr(line, "6:--pgid") && !strstr(line, "6:--pgid1:0");
}

/* Slurm frees the plugin's arguments before srun ends. */
static void prepare(struct arena *arena, void *context)
{
    const struct strings *arguments = context;

    strings_add(arena, &srun.argv, INSPECTOR_PATH);
    strings_add(arena, &srun.argv, SRUN_TROUBLE_FLAG);
    strings_add(arena, &srun.argv, srun.event);
    for (size_t i = 0; i < arguments->count; i++)
        strings_add(arena, &srun.argv, text_copy(arena, arguments->items[i]));
    srun.pid = getpid();
    srun.step = PENDING_STEP;
    srun.may_deadlock = step_encloses(env_view(environ)) || may_serve_spawn();
    srun.started = time(NULL);
    fstat(STDOUT_FILENO, &srun.outputs[0]);
    fstat(STDERR_FILENO, &srun.outputs[1]);
    srun.stage = SRUN_BAD_OPTIONS;
    on_exit(explain_failure, NULL);
}

void srun_trouble_begin(int count, char **arguments)
{
    struct strings line = {(const char **)arguments, (size_t)count};
    struct arena *arena = arena_new();

    if (arena)
        arena_try(arena, prepare, &line);
    unsetenv(SUBMITTER_VARIABLE);
}

/* It is called for each component of a heterogeneous step. */
void srun_trouble_options_read(void)
{
    if (srun.stage != SRUN_BAD_OPTIONS)
        return;
    srun.stage = SRUN_NO_STEP;
    if (srun.may_deadlock)
        start_child(SRUN_WAITS, 0, PATIENCE_MS);
}

void srun_trouble_step_made(uint32_t job, uint32_t step)
{
    srun.job = job;
    srun.step = step;
    srun.stage = SRUN_TASKS_FAILED;
    stop_child();
}
