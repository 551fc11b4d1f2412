#include "dry_run.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "child.h"
#include "client.h"
#include "policy/job_options.h"
#include "slurm/srun_trouble.h"
#include "slurm/variables.h"

/* The tasks of a dry run get a variable that is too long for execve(): Linux takes 32 pages. Our
 * plugin on a node removes it and ends the tasks itself. On a node without the plugin, Slurm fails
 * to start the program, whatever the kind of step. */
#define GUARD_PREFIX SRUN_VARIABLE_DRY_RUN "="
enum {
    GUARD_BYTES = 32 * 4096 + 1,
    ANSWER_MS = 10000,
    MAX_ANSWER_BYTES = 8192,
};

/* NULL unless this is a dry run. */
static char *guard;

/* srun's own children, such as its prolog, must still start. */
static void shorten_guard(void)
{
    guard[strlen(GUARD_PREFIX)] = '\0';
}

/* A task that Slurm could not start exits with the errno. */
static void explain_missing_plugin(int status, void *unused)
{
    (void)unused;
    if (status == E2BIG)
        (void)fputs("hpccheck: a node of this dry run does not have the plugin, so it checked "
                    "nothing and was kept from starting the program\n",
                    stderr);
}

/* Not an error from the hook, which Slurm ignores in an optional plugin. */
static _Noreturn void stop_client(const char *why)
{
    (void)fprintf(stderr, "hpccheck: %s\n", why);
    exit(EXIT_FAILURE);
}

__attribute__((cold)) static void set_guard(void)
{
    guard = calloc(1, GUARD_BYTES + 1);
    if (!guard)
        stop_client("out of memory");
    memset(guard, '.', GUARD_BYTES);
    memcpy(guard, GUARD_PREFIX, sizeof GUARD_PREFIX - 1);
    putenv(guard);
    pthread_atfork(NULL, NULL, shorten_guard);
    on_exit(explain_missing_plugin, NULL);
}

static bool is_asked_for(struct arena *arena)
{
    return client_option_has_dry_run() || job_options_have_dry_run(arena, getenv("HPCCHECK"));
}

static void run_inspector(const struct child *child)
{
    char *const no_variables[] = {NULL};

    child_settle(child, -1, -1, ANSWER_MS);
    execve(INSPECTOR_PATH, child->context, no_variables);
}

/* The inspector looks at the user's files, and answers only if it has an objection. */
__attribute__((cold)) static void protect_output_files(struct arena *arena, bool is_asked)
{
    const char *argv[] = {INSPECTOR_PATH, DRY_RUN_FLAG, text_format(arena, "%d", (int)getpid()),
                          is_asked ? DRY_RUN_IS_ASKED : "", NULL};
    struct child child = {run_inspector, (void *)argv};
    char *objection = arena_alloc(arena, MAX_ANSWER_BYTES + 1);

    if (!child_start(&child))
        return;
    child_read(&child, objection, MAX_ANSWER_BYTES, clock_after_ms(ANSWER_MS));
    child_finish(&child, child.late);
    if (*objection)
        stop_client(objection);
}

static void prepare_srun(struct arena *arena, void *unused)
{
    const char *line = getenv(SRUN_VARIABLE_COMMAND);
    const bool is_asked = is_asked_for(arena);

    (void)unused;
    /* --export can ask the nodes for one. */
    if (is_asked || (line && strstr(line, "HPCCHECK=")))
        protect_output_files(arena, is_asked);
    if (is_asked)
        set_guard();
}

/* It is called for each component of a heterogeneous step. */
void dry_run_prepare_srun(void)
{
    if (!guard)
        arena_run(prepare_srun, NULL);
}

static void reject_job(struct arena *arena, void *unused)
{
    (void)unused;
    if (is_asked_for(arena))
        stop_client(
            "sbatch and salloc take no dry-run, since the job's own commands would still run; "
            "inside the script or shell, give srun --hpccheck=dry-run, or export HPCCHECK=dry-run");
}

void dry_run_reject_job(void)
{
    arena_run(reject_job, NULL);
}

/* srun has copied the tasks' variables by now. */
void dry_run_step_made(void)
{
    unsetenv(SRUN_VARIABLE_DRY_RUN);
}
