/* The SPANK hooks. None returns an error: in one Slurm release or another, each would drain a
 * node, leak a step or lose the message. */
#include <slurm/spank.h>

#include "client.h"
#include "dry_run.h"
#include "srun_trouble.h"
#include "stepd.h"
#include "task_end.h"

SPANK_PLUGIN(hpccheck, 1)

static int take_option(int value, const char *argument, int remote)
{
    (void)value;
    if (remote) {
        stepd_take_option(argument);
        return 0;
    }
    return client_take_option(argument) ? 0 : -1;
}

static struct spank_option option = {
    .name = "hpccheck",
    .arginfo = "WORD,...",
    .usage = "steer the launch checks: off, audit, warn, fix, enforce, report (the default), "
             "dry-run, skip=ID, program=PATH",
    /* Optional. */
    .has_arg = 2,
    .cb = take_option,
};

int slurm_spank_init(spank_t spank, int count, char **arguments)
{
    const spank_context_t context = spank_context();
    static bool is_listed;

    /* Where it is listed again, a node takes that line's settings. */
    if (is_listed && context == S_CTX_REMOTE)
        stepd_start(spank, count, arguments);
    if (is_listed)
        return 0;
    is_listed = true;
    if (context == S_CTX_LOCAL || context == S_CTX_ALLOCATOR || context == S_CTX_REMOTE)
        spank_option_register(spank, &option);
    if (context == S_CTX_LOCAL) {
        client_export_variables();
        if (client_is_on(count, arguments))
            srun_trouble_begin(count, arguments);
    } else if (context == S_CTX_ALLOCATOR && client_is_on(count, arguments)) {
        client_note_submitter();
    } else if (context == S_CTX_REMOTE) {
        stepd_start(spank, count, arguments);
    }
    return 0;
}

int slurm_spank_init_post_opt(spank_t spank, int count, char **arguments)
{
    const spank_context_t context = spank_context();

    if (context == S_CTX_LOCAL) {
        client_check_variable(count, arguments);
        dry_run_prepare_srun();
        srun_trouble_options_read();
    } else if (context == S_CTX_ALLOCATOR) {
        client_check_variable(count, arguments);
        dry_run_reject_job();
    } else if (context == S_CTX_REMOTE) {
        stepd_prepare(spank);
    }
    return 0;
}

int slurm_spank_local_user_init(spank_t spank, int count, char **arguments)
{
    uint32_t job = 0;
    uint32_t step = 0;
    char **argv = NULL;
    int argc = 0;

    (void)count;
    (void)arguments;
    if (spank_get_item(spank, S_JOB_ARGV, &argc, &argv) == ESPANK_SUCCESS && argc > 1)
        client_shorten_command((struct strings){(const char **)argv, (size_t)argc});
    dry_run_step_made();
    spank_get_item(spank, S_JOB_ID, &job);
    spank_get_item(spank, S_JOB_STEPID, &step);
    srun_trouble_step_made(job, step);
    return 0;
}

int slurm_spank_task_post_fork(spank_t spank, int count, char **arguments)
{
    (void)count;
    (void)arguments;
    task_end_note_pid(spank);
    return 0;
}

int slurm_spank_task_init_privileged(spank_t spank, int count, char **arguments)
{
    (void)spank;
    (void)count;
    (void)arguments;
    stepd_task_privileged();
    return 0;
}

int slurm_spank_task_init(spank_t spank, int count, char **arguments)
{
    (void)count;
    (void)arguments;
    stepd_task(spank);
    return 0;
}

int slurm_spank_task_exit(spank_t spank, int count, char **arguments)
{
    (void)count;
    (void)arguments;
    stepd_task_exit(spank);
    return 0;
}
