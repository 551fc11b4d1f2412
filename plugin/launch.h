/* What slurmstepd's root hooks gather for its tasks, which inherit it through fork(). */
#ifndef HPCCHECK_LAUNCH_H
#define HPCCHECK_LAUNCH_H

#include <slurm/spank.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "shared_page.h"
#include "wire/observations.h"
#include "wire/request.h"

struct launch {
    struct arena *arena;
    const struct settings *settings;
    /* The step is a batch script. It is never checked, changed or refused; only watched and read.
     */
    bool is_batch;
    /* srun's variables, which have been taken out of the job's environment. */
    struct strings srun_env;
    /* These two are gone from the environment by the time that a task starts. */
    const char *process_map;
    bool container_option;
    /* Any of the option, the variable and srun has asked for one. */
    bool is_dry_run;
    bool has_option;
    const char *option;
    struct job_options job_options;
    const char *job_options_error;
    struct stat root_directory;
    /* A descriptor of it, if a container plugin may change the tasks' root; else -1. */
    int root_fd;
    /* NULL if the tasks have nothing to do. */
    struct shared_page *page;
    /* NULL and -1 if there is none. */
    const struct observations *observations;
    int observations_fd;
    struct stat observations_file;

    /* In each task: memlock as inherited, and whether its hard limit has been lifted since. */
    struct rlimit inherited;
    bool hard_limit_lifted;
};

/* The step as SPANK and the environment show it now. It touches no file of the user's. */
struct inspector_request launch_request(struct arena *arena, const struct launch *launch,
                                        spank_t spank);

/* Whether a plugin listed before us, such as pyxis, has entered an image. A private /tmp leaves the
 * root as it is. */
bool launch_root_has_changed(const struct launch *launch);

/* In each task, as the user: makes or awaits the plan, and follows it. May end the process. */
void task_run(struct launch *launch, spank_t spank);

/* In a batch script's process, as the user: starts its watcher. */
void task_watch_batch(struct launch *launch, spank_t spank);

/* `fd` if it is still that file, or else -1. Another plugin may have closed one of the launch's
 * descriptors, and its number may be in use again. */
int launch_kept_fd(int fd, const struct stat *file);

#endif
