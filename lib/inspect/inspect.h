/* The engine: facts, checks and policy for one step on one node, at any moment. The plugin and the
 * command share all of it. */
#ifndef HPCCHECK_INSPECT_H
#define HPCCHECK_INSPECT_H

#include "policy/policy.h"
#include "slurm/dead_task.h"
#include "slurm/multiprog.h"
#include "slurm/step.h"

struct request {
    const struct settings *settings;
    const struct job_options *job_options;
    const struct step *step;
    /* For cluster_read(). A NULL directory stands for where Slurm's plugins were when hpccheck was
     * built. */
    const char *slurm_conf;
    const char *plugin_directory;

    enum moment moment;
    /* After the launch, the program to judge in place of the step's command; or NULL. */
    struct program *program;
    /* These may be NULL, and are passed on as the facts of the same name. */
    const struct launcher *launcher;
    const struct rendezvous *rendezvous;
    const struct dead_task *dead_task;
    const struct srun_facts *srun;
    const struct printed *printed;
    const struct lasting *lasting;
    /* The mode that the launch had on this node; NULL if there was none. */
    const enum mode *launch_mode;
    /* After a death: a way to find who has outlived the task. */
    struct survivors (*find_survivors)(struct arena *arena, const void *context);
    const void *context;
};

/* A step has one program, or one for each different command of a --multi-prog file. */
struct step_program {
    struct program *program;
    /* How many of this node's tasks run it. */
    uint32_t local_tasks;
};

struct inspection {
    const struct step *step;
    struct node *node;
    struct policy policy;
    /* NULL without --multi-prog. */
    const struct multiprog *multi_prog;
    struct step_program *programs;
    size_t program_count;
    /* For each local task, its program. */
    uint8_t *program_of;
    /* Each with its action decided. A step that is refused is not also fixed. */
    struct findings findings;
    bool refused;
    /* For the report: why no watcher can follow the step; or NULL. */
    const char *unwatched;
};

/* Reads the user's files, so it must run as the user, in the task's directory. */
struct inspection *inspect(struct arena *arena, const struct request *request);

/* Identifies the step's programs: the first part of inspect(). */
void inspect_programs(struct arena *arena, struct inspection *inspection);

/* In place of that, for a program that already runs. */
void inspect_running_program(struct arena *arena, struct inspection *inspection,
                             struct program *program);

/* The strongest action taken; ACTION_OFF if none was. */
enum action inspection_verdict(const struct inspection *inspection);

/* `env` after the fixes for that program. */
struct strings inspection_fixed_env(struct arena *arena, const struct inspection *inspection,
                                    size_t program, struct strings env);

#endif
