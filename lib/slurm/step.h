/* A job step, as one of its nodes sees it. */
#ifndef HPCCHECK_STEP_H
#define HPCCHECK_STEP_H

#include "base/tri.h"
#include "program/pmi_client.h"
#include "slurm/identity.h"
#include "slurm/layout.h"
#include "slurm/srunline.h"
#include "slurm/variables.h"

/* Where the step's PMI type came from. */
enum pmi_origin {
    ORIGIN_UNKNOWN,
    ORIGIN_NOT_CHOSEN,
    ORIGIN_FLAG,
    ORIGIN_VARIABLE,
    /* SLURM_MPI_TYPE, inside another step. That step sets it to its own type, chosen or not. */
    ORIGIN_OUTER_STEP,
    /* SLURM_MPI_TYPE=none, which Slurm sets in salloc's shell under use_interactive_step. */
    ORIGIN_INTERACTIVE_STEP,
};

/* What the tasks will get unless we step in. */
struct memlock {
    bool known;
    uint64_t soft;
    uint64_t hard;
    /* The soft limit was copied from the submit host; and by an explicit --propagate. */
    bool propagated;
    bool explicit;
    /* For a running process: its soft limit is not the one that Slurm gave the task. */
    bool changed_by_job;
    /* The site allows lifting the hard limit, and this node can. */
    bool raisable;
};

/* srun's --export. */
struct step_export {
    /* NULL if there is none, or if srun did not say where it came from. */
    const char *value;
    /* The variable that gave it; NULL if it was typed. */
    const char *variable;
    /* It lacks ALL, so the tasks get only Slurm's variables and those that it names. */
    bool is_limited;
};

struct step {
    uint32_t job;
    uint32_t id;
    uint32_t uid;
    /* These four may be NULL. */
    const char *user;
    const char *account;
    const char *partition;
    const char *node_name;

    /* Slurm's release: 2205 for 22.05. */
    unsigned release;
    /* It is a batch script, which is watched but never inspected. */
    bool is_batch;
    /* Its command is an interactive shell, and the program at hand was typed there. */
    bool is_shell;
    /* Over all components of a heterogeneous step. */
    uint32_t tasks;
    uint32_t nodes;
    uint32_t node_index;
    struct layout layout;
    uint32_t local_tasks;
    /* This node's ranks; empty if unknown. */
    struct strings ranks;
    /* This node is the first to run this command, so it prints and logs what is found about it. */
    bool leads;

    /* As typed, such as "pmix_v4". */
    const char *mpi;
    enum pmi_type pmi;
    enum pmi_origin origin;
    /* Slurm's PMI-2 process map, or NULL. */
    const char *process_map;

    struct batch_output outputs[BATCH_OUTPUTS];
    struct strings argv;
    struct strings env;
    struct srunline line;
    bool task_prolog;
    bool container;
    struct step_export export;
    /* LD_LIBRARY_PATH as srun had it, or NULL. */
    const char *srun_library_path;

    struct memlock memlock;
    /* On this node; 0 for all of it. */
    uint64_t memory;
    /* The most CPUs that a task may use; 0 if unknown. */
    uint32_t cpus;
    /* After a task's end: the CPUs that the whole step holds, and for how long it has. Else 0. */
    uint32_t held_cpus;
    uint32_t run_seconds;
};

/* Fills in what the variables of Slurm (step->env) and of srun (`srun_env`) give. The caller has
 * set argv, env, local_tasks, `leads` for the first node of a component, and the inherited memlock.
 */
void step_describe(struct arena *arena, struct step *step, struct strings srun_env);

/* The step as far as srun's own command line and variables show it. `mpi` may stay NULL, and
 * `tasks` 0. */
void step_describe_in_srun(struct arena *arena, struct step *step, struct strings words,
                           struct strings env);

/* From 25.11 on, slurmctld answers SIGKILL for a step of a heterogeneous job by cancelling the
 * whole job. A refusal needs that signal to end a step on several nodes. */
bool step_refusal_cancels_job(const struct step *step);

/* The origin of a type that no flag gave, from SLURM_MPI_TYPE and SLURM_STEP_ID as srun finds them.
 * Either may be NULL. */
enum pmi_origin step_origin_of_variable(const char *mpi, const char *outer_step);

/* The --export of an srun with this line, and these values of SRUN_EXPORT_ENV and SLURM_EXPORT_ENV.
 * Either may be NULL. */
struct step_export step_export_of(struct arena *arena, const struct srunline *line,
                                  const char *srun_variable, const char *slurm_variable);

/* srun's variables as a task gets them. Under a limited --export, Slurm's own are left out. */
struct strings step_export_apply(struct arena *arena, struct step_export export,
                                 struct strings srun_env);

/* The words of srun's own --hpccheck options, or else of sbatch's or salloc's, or else of HPCCHECK.
 * NULL if there are none. */
const char *step_job_words(struct arena *arena, const struct srunline *line,
                           struct strings srun_env);

static inline struct step_identity step_identity_of(const struct step *step)
{
    return (struct step_identity){.job = step->job,
                                  .id = step->id,
                                  .uid = step->uid,
                                  .tasks = step->tasks,
                                  .nodes = step->nodes,
                                  .node_index = step->node_index,
                                  .user = step->user,
                                  .account = step->account,
                                  .partition = step->partition,
                                  .node_name = step->node_name};
}

void step_set_mpi(struct step *step, const char *mpi);

/* Whether the user asked for --mpi=none, which means that they want separate tasks. */
enum tri step_asked_for_none(const struct step *step);

#endif
