#include "launch.h"

#include <link.h>
#include <sched.h>
#include <stdlib.h>

#include "base/env.h"
#include "base/file.h"
#include "base/number.h"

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

static int find_spank_library(struct dl_phdr_info *object, size_t size, void *name)
{
    const uintptr_t offset = (uintptr_t)spank_context - object->dlpi_addr;

    (void)size;
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD && offset - segment->p_vaddr < segment->p_memsz) {
            *(const char **)name = object->dlpi_name;
            return 1;
        }
    }
    return 0;
}

/* Slurm's own plugins lie beside the library that gives us SPANK. dladdr() would find it too, but
 * only after a search of its thousands of symbols. */
static const char *slurm_plugin_directory(struct arena *arena)
{
    const char *library = NULL;

    dl_iterate_phdr(find_spank_library, (void *)&library);
    return text_ends(library, ".so") ? path_directory(arena, library) : NULL;
}

bool launch_root_has_changed(const struct launch *launch)
{
    struct stat now;

    return stat("/", &now) == 0 && (now.st_dev != launch->root_directory.st_dev ||
                                    now.st_ino != launch->root_directory.st_ino);
}

static struct batch_output batch_output(struct arena *arena, const struct launch *launch,
                                        size_t stream)
{
    const struct output_file *file = launch->is_batch ? &launch->page->outputs[stream] : NULL;

    return file && file->path[0]
               ? (struct batch_output){text_slice(arena, file->path, sizeof file->path - 1),
                                       file->start}
               : (struct batch_output){0};
}

struct inspector_request launch_request(struct arena *arena, const struct launch *launch,
                                        spank_t spank)
{
    char **argv = NULL;
    char **env = NULL;
    int argc = 0;
    uint64_t megabytes = 0;

    spank_get_item(spank, S_JOB_ARGV, &argc, &argv);
    spank_get_item(spank, S_JOB_ENV, &env);
    spank_get_item(spank, S_STEP_ALLOC_MEM, &megabytes);

    return (struct inspector_request){
        .kind = REQUEST_LAUNCH,
        .settings = *launch->settings,
        .job_options = launch->job_options.text,
        .slurm_conf = getenv("SLURM_CONF"),
        .slurm_plugin_directory = slurm_plugin_directory(arena),
        .step = {.job = item32(spank, S_JOB_ID),
                 .id = item32(spank, S_JOB_STEPID),
                 .uid = item32(spank, S_JOB_UID),
                 .tasks = item32(spank, S_JOB_TOTAL_TASK_COUNT),
                 .nodes = item32(spank, S_JOB_NNODES),
                 .node_index = item32(spank, S_JOB_NODEID)},
        .local_tasks = item32(spank, S_JOB_LOCAL_TASK_COUNT),
        .cpus = usable_cpus(arena, spank),
        .cpus_per_task = item32(spank, S_STEP_CPUS_PER_TASK),
        .memory = number_times(megabytes, MIB),
        .argv = {(const char **)argv, argv && argc > 0 ? (size_t)argc : 0},
        .env = env_view(env),
        .srun_env = launch->srun_env,
        .process_map = launch->process_map,
        .container = launch->container_option,
        .memlock_soft = limit_bytes(launch->inherited.rlim_cur),
        .memlock_hard = limit_bytes(launch->inherited.rlim_max),
        .hard_limit_lifted = launch->hard_limit_lifted,
        .outputs = {batch_output(arena, launch, 0), batch_output(arena, launch, 1)},
    };
}

int launch_kept_fd(int fd, const struct stat *file)
{
    struct stat now;

    return fd >= 0 && fstat(fd, &now) == 0 && now.st_dev == file->st_dev &&
                   now.st_ino == file->st_ino
               ? fd
               : -1;
}
