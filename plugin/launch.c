#include "launch.h"

#include <sched.h>

/* The most CPUs that Linux can be built for. */
enum {
    MAX_CPUS = 8192
};

static uint32_t item32(spank_t spank, spank_item_t item)
{
    uint32_t value = 0;

    return spank_get_item(spank, item, &value) == ESPANK_SUCCESS ? value : 0;
}

/* Without binding a task may use more than Slurm counts, and with config_overrides fewer. */
static uint32_t usable_cpus(struct arena *arena, spank_t spank)
{
    cpu_set_t *set = arena_alloc(arena, CPU_ALLOC_SIZE(MAX_CPUS));

    if (sched_getaffinity(0, CPU_ALLOC_SIZE(MAX_CPUS), set) != 0)
        return 0;
    return (uint32_t)number_max((uint64_t)CPU_COUNT_S(CPU_ALLOC_SIZE(MAX_CPUS), set),
                                item32(spank, S_STEP_CPUS_PER_TASK));
}

static uint64_t limit_bytes(rlim_t limit)
{
    return limit == RLIM_INFINITY ? UNLIMITED : limit;
}

/* pyxis, listed before us, has entered its image. A private /tmp leaves the root as it is. */
static bool root_has_changed(const struct launch *launch)
{
    struct stat now;

    return stat("/", &now) == 0 && (now.st_dev != launch->root_directory.st_dev ||
                                    now.st_ino != launch->root_directory.st_ino);
}

struct step launch_step(struct arena *arena, const struct launch *launch, spank_t spank)
{
    char **argv = NULL;
    char **env = NULL;
    int argc = 0;
    uint64_t megabytes = 0;

    spank_get_item(spank, S_JOB_ARGV, &argc, &argv);
    spank_get_item(spank, S_JOB_ENV, &env);
    spank_get_item(spank, S_STEP_ALLOC_MEM, &megabytes);

    struct step step = {
        .job = item32(spank, S_JOB_ID),
        .id = item32(spank, S_JOB_STEPID),
        .uid = item32(spank, S_JOB_UID),
        .tasks = item32(spank, S_JOB_TOTAL_TASK_COUNT),
        .nodes = item32(spank, S_JOB_NNODES),
        .node_index = item32(spank, S_JOB_NODEID),
        .local_tasks = item32(spank, S_JOB_LOCAL_TASK_COUNT),
        .leads = item32(spank, S_JOB_NODEID) == 0,
        .process_map = launch->process_map,
        .argv = {(const char **)argv, argv && argc > 0 ? (size_t)argc : 0},
        .env = env_view(env),
        .container = launch->container_option || root_has_changed(launch),
        .memlock = {true, limit_bytes(launch->inherited.rlim_cur),
                    limit_bytes(launch->inherited.rlim_max), .raisable = launch->hard_limit_lifted},
        .memory = number_times(megabytes, MIB),
        .cpus = usable_cpus(arena, spank),
    };
    step_describe(arena, &step, launch->srun_env);
    return step;
}
