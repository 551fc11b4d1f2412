#include "stepd.h"

#include <fcntl.h>
#include <string.h>
#include <sysexits.h>
#include <unistd.h>

#include "base/env.h"
#include "launch.h"
#include "output.h"
#include "refuse.h"
#include "site_settings.h"
#include "slurm/variables.h"
#include "task_end.h"

static struct launch launch = {.root_fd = -1, .observations_fd = -1};

/* If the plugin is listed twice, Slurm calls each hook twice in a row, on the same variables. */
static bool is_repeat(spank_t spank, int *last_task)
{
    const int earlier = *last_task;

    spank_get_item(spank, S_TASK_ID, last_task);
    return *last_task == earlier;
}

struct hook {
    spank_t spank;
    struct strings arguments;
    const char *text;
};

static struct strings job_env(spank_t spank)
{
    char **env = NULL;

    spank_get_item(spank, S_JOB_ENV, &env);
    return env_view(env);
}

static const char *copy_of(struct arena *arena, const char *string)
{
    return string ? text_copy(arena, string) : NULL;
}

static void take_srun_variables(struct arena *arena, spank_t spank)
{
    const struct strings names = env_names_starting(arena, job_env(spank), SRUN_VARIABLE_PREFIX);

    for (size_t i = 0; i < names.count; i++) {
        const char *value = env_get(job_env(spank), names.items[i]);
        if (text_is(names.items[i], SRUN_VARIABLE_DRY_RUN))
            launch.is_dry_run = true;
        else if (value)
            strings_add(arena, &launch.srun_env,
                        text_format(arena, "%s=%s", names.items[i], value));
        spank_unsetenv(spank, names.items[i]);
    }
}

static void start(struct arena *arena, void *context)
{
    const struct hook *hook = context;
    uint32_t step = UINT32_MAX;

    take_srun_variables(arena, hook->spank);
    spank_get_item(hook->spank, S_JOB_STEPID, &step);
    launch.is_batch = step == BATCH_STEP;
    if (step > LAST_ORDINARY_STEP && !launch.is_batch)
        return;

    const struct strings env = job_env(hook->spank);
    launch.process_map = copy_of(arena, env_get(env, "SLURM_PMI2_PROC_MAPPING"));
    launch.container_option = step_names_container(env);
    launch.settings = site_settings_load(arena, hook->arguments);
}

void stepd_start(spank_t spank, int count, char **arguments)
{
    struct hook hook = {spank, {(const char **)arguments, (size_t)count}};

    launch.arena = arena_new();
    if (launch.arena)
        arena_try(launch.arena, start, &hook);
}

static void take_option(struct arena *arena, void *context)
{
    launch.option = copy_of(arena, ((const struct hook *)context)->text);
    launch.has_option = true;
    launch.is_dry_run |= job_options_have_dry_run(arena, launch.option);
}

/* Called for an enclosing sbatch or salloc too; srun's own comes last. */
void stepd_take_option(const char *argument)
{
    struct hook hook = {.text = argument};

    if (launch.settings)
        arena_try(launch.arena, take_option, &hook);
}

/* The option replaces the variable, except that nothing cancels a dry run. */
static void read_job_options(struct arena *arena, struct strings env)
{
    const char *repeated = env_value(env, REPEATED_OPTIONS_VARIABLE);
    const char *variable = env_value(env, "HPCCHECK");

    if (!variable)
        variable = env_value(launch.srun_env, SRUN_VARIABLE_OPTIONS);
    if (launch.has_option || variable) {
        const char *option = repeated ? repeated : launch.option;
        launch.job_options_error = job_options_parse(
            arena, copy_of(arena, launch.has_option ? option : variable), &launch.job_options);
    }
    launch.is_dry_run |= job_options_have_dry_run(arena, variable);
    if (launch.is_dry_run && !launch.job_options.dry_run)
        job_options_parse(arena, job_options_join(arena, launch.job_options.text, "dry-run"),
                          &launch.job_options);
}

static void prepare(struct arena *arena, void *context)
{
    read_job_options(arena, job_env(((const struct hook *)context)->spank));
    if (launch.is_batch && !launch.settings->watches && !launch.settings->reads_output)
        return;
    if ((launch.settings->mode != MODE_OFF || launch.job_options.report) &&
        stat("/", &launch.root_directory) == 0)
        launch.page = shared_page_map();
    if (launch.page)
        task_end_prepare(&launch);
    /* Only then, since such a descriptor would lead out of a jail that a site has built. */
    if (launch.page && launch.container_option)
        launch.root_fd = open("/", O_PATH | O_DIRECTORY | O_CLOEXEC);
}

void stepd_prepare(spank_t spank)
{
    struct hook hook = {spank};

    if (launch.settings && !launch.page)
        arena_try(launch.arena, prepare, &hook);
}

/* Only root can lift the hard limit, and only the user may find out whether it should be. So it
 * is lifted here, and put back by the task unless the plan says otherwise. */
void stepd_task_privileged(void)
{
    if (!launch.page || launch.is_batch || launch.hard_limit_lifted ||
        getrlimit(RLIMIT_MEMLOCK, &launch.inherited) != 0)
        return;

    const struct rlimit lifted = {launch.inherited.rlim_cur, RLIM_INFINITY};
    launch.hard_limit_lifted = launch.settings->memlock_raise_hard &&
                               launch.settings->mode != MODE_OFF &&
                               launch.inherited.rlim_max < launch.settings->memlock_min &&
                               setrlimit(RLIMIT_MEMLOCK, &lifted) == 0;
}

void stepd_task(spank_t spank)
{
    static int last_task = -1;

    /* Whatever has gone wrong in the plugin, a dry run starts nothing. */
    if (!launch.page && launch.is_dry_run && !launch.is_batch)
        _exit(EX_SOFTWARE);
    if (!launch.page || is_repeat(spank, &last_task))
        return;
    /* A later plugin's privileged hook may have changed it. */
    if (!launch.hard_limit_lifted)
        getrlimit(RLIMIT_MEMLOCK, &launch.inherited);
    launch.root_fd = launch_kept_fd(launch.root_fd, &launch.root_directory);
    if (launch.is_batch)
        task_watch_batch(&launch, spank);
    else
        task_run(&launch, spank);
    if (launch.root_fd >= 0)
        close(launch.root_fd);
}

void stepd_task_exit(spank_t spank)
{
    static int task = -1;

    if (!launch.page || is_repeat(spank, &task))
        return;
    if (task == 0) {
        shared_page_release(launch.page);
        refuse_for_killed_task(&launch, spank);
        output_pending_records(launch.settings, launch.page);
    }
    task_end_report(&launch, spank);
}
