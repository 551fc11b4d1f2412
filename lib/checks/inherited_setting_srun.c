/* srun reads as options many of the variables that Slurm exports to describe a job or step. A job
 * that is submitted from another keeps all that it does not set itself. */
#include <string.h>

#include "base/env.h"
#include "base/file.h"
#include "base/number.h"
#include "program/launcher.h"
#include "rules/cure.h"
#include "rules/srun.h"
#include "slurm/layout.h"
#include "slurm/variables.h"

/* A typed option overrides what srun inherits. */
static const char binding[] = "--cpu-bind --cpu_bind";
static const char task_count[] = "--ntasks --overcommit";
static const char placement[] = "--distribution --nodelist --nodefile";
static const char memory[] = "--mem --mem-per-cpu --mem-per-gpu";
static const char task_cpus[] = "--cpus-per-task --tres-per-task";
static const char gpus[] = "--gres --gpus --gpus-per-node --gpus-per-socket --gpus-per-task "
                           "--ntasks-per-gpu --tres-per-task";

struct inheritance {
    const struct step *step;
    enum srun_trouble trouble;
    struct findings *out;
    /* The variables of the job or step that exported them. */
    struct strings source;
    /* That is the step around srun, and not the job that submitted this one. */
    bool is_enclosing_step;
};

static bool types_any(const struct inheritance *from, const char *names)
{
    for (size_t i = 0; i < from->step->line.option_count; i++)
        if (text_among(from->step->line.options[i].name, names))
            return true;
    return false;
}

static const char *value_of(const struct inheritance *from, const char *name)
{
    return env_value(from->step->env, name);
}

static bool inherits(const struct inheritance *from, const char *name)
{
    return value_of(from, name) && text_is(env_get(from->source, name), value_of(from, name));
}

/* Those of the space-separated `names` that pass the test. */
static struct strings names_that(const struct inheritance *from, const char *names,
                                 bool (*test)(const struct inheritance *, const char *))
{
    const struct strings all = strings_split(from->out->arena, names, " ");
    struct strings passed = {0};

    for (size_t i = 0; i < all.count; i++)
        if (test(from, all.items[i]))
            strings_add(from->out->arena, &passed, all.items[i]);
    return passed;
}

static bool is_set(const struct inheritance *from, const char *name)
{
    return value_of(from, name);
}

/* A mask that Slurm has exported ends in the list that it exports beside it. */
static bool inherits_cpu_list(const struct inheritance *from)
{
    const char *list = value_of(from, "SLURM_CPU_BIND_LIST");

    return list && inherits(from, "SLURM_CPU_BIND") &&
           text_ends(value_of(from, "SLURM_CPU_BIND"), list) && !types_any(from, binding);
}

static const char *source_name(const struct inheritance *from)
{
    const char *job = env_get(from->source, "SLURM_JOB_ID");

    return step_encloses(from->source)
               ? say(from->out, "step %s.%s", job, env_get(from->source, "SLURM_STEP_ID"))
               : say(from->out, "job %s", job);
}

static void blame(const struct inheritance *from, struct strings names, const char *result)
{
    struct findings *out = from->out;
    struct strings settings = {0};

    if (names.count == 0 || out->count > 0)
        return;
    for (size_t i = 0; i < names.count; i++)
        strings_add(out->arena, &settings,
                    say(out, "%s=%s", names.items[i], value_of(from, names.items[i])));

    struct finding *finding =
        finding_add(out, ACTION_WARN, "srun failed on %s, which it inherited from %s",
                    names.items[0], source_name(from));
    finding->found = say(out, "%s; %s", strings_join(out->arena, settings, " "),
                         from->is_enclosing_step ? "this srun runs inside that step"
                                                 : "this job was submitted from there");
    finding->result = result_is(out, result);
    /* Another step's CPUs would be the next thing to fail. */
    if (inherits_cpu_list(from) && !strings_has(names, "SLURM_CPU_BIND"))
        strings_add(out->arena, &names, "SLURM_CPU_BIND");
    finding_cure(out, finding, say(out, "unset %s", strings_join(out->arena, names, " ")));
}

static void check_binding(const struct inheritance *from)
{
    if (inherits_cpu_list(from))
        blame(from, names_that(from, "SLURM_CPU_BIND", inherits),
              "srun took it for --cpu-bind, and this step does not have those CPUs");
}

static void check_distribution(const struct inheritance *from)
{
    if (text_starts(value_of(from, "SLURM_DISTRIBUTION"), "arbitrary") &&
        !value_of(from, "SLURM_HOSTFILE") && !value_of(from, "SLURM_ARBITRARY_NODELIST") &&
        !types_any(from, placement))
        blame(from, names_that(from, "SLURM_DISTRIBUTION", inherits),
              "srun took it for --distribution, and has no list of nodes to go with it");
}

static void check_memory(const struct inheritance *from)
{
    static const char names[] = "SLURM_MEM_PER_CPU SLURM_MEM_PER_NODE SLURM_MEM_PER_GPU";
    const struct strings set = names_that(from, names, is_set);

    if (set.count > 1 && !types_any(from, memory))
        blame(from, names_that(from, names, inherits),
              say(from->out, "srun found %s, and takes only one of them",
                  strings_join(from->out->arena, set, " and ")));
}

static void check_tasks_per_gpu(const struct inheritance *from)
{
#define RIVALS "SLURM_GPUS_PER_TASK SLURM_GPUS_PER_SOCKET SLURM_NTASKS_PER_NODE"
    const struct strings rivals = names_that(from, RIVALS, is_set);

    if (value_of(from, "SLURM_NTASKS_PER_GPU") && rivals.count > 0 && !types_any(from, gpus))
        blame(from, names_that(from, "SLURM_NTASKS_PER_GPU " RIVALS, inherits),
              say(from->out, "srun found SLURM_NTASKS_PER_GPU and %s, and takes only one of them",
                  rivals.items[0]));
}

/* From Slurm 23.11 on, -c is also exported as cpu=4 or cpu:4, and srun reads it. 0 if it is not. */
static uint32_t exported_cpus_per_task(const struct inheritance *from)
{
    const struct strings tres =
        strings_split(from->out->arena, value_of(from, "SLURM_TRES_PER_TASK"), ",:=");

    for (size_t i = 0; i + 1 < tres.count && !types_any(from, task_cpus); i++)
        if (text_is(tres.items[i], "cpu"))
            return number32_or(tres.items[i + 1], 0);
    return 0;
}

static void blame_cpus_per_task(const struct inheritance *from, const char *result)
{
    blame(from, names_that(from, "SLURM_TRES_PER_TASK SLURM_CPUS_PER_TASK", inherits), result);
}

static bool cpu_counts_disagree(const struct inheritance *from)
{
    const uint32_t cpus = exported_cpus_per_task(from);

    return cpus > 0 && number32_or(value_of(from, "SLURM_CPUS_PER_TASK"), cpus) != cpus;
}

static void check_cpus_agree(const struct inheritance *from)
{
    if (cpu_counts_disagree(from))
        blame_cpus_per_task(
            from, "SLURM_CPUS_PER_TASK and SLURM_TRES_PER_TASK disagree, and srun reads both");
}

/* With no other job to blame, one of the two has been changed since the job asked for its CPUs. */
static void check_own_cpus_agree(const struct inheritance *from)
{
    struct findings *out = from->out;
    const char *cpus = value_of(from, "SLURM_CPUS_PER_TASK");

    if (out->count > 0 || !cpu_counts_disagree(from))
        return;

    struct finding *finding = finding_add(
        out, ACTION_WARN, "srun inherited two counts of CPUs for each task from its job");
    finding->found = say(out, "SLURM_CPUS_PER_TASK=%s SLURM_TRES_PER_TASK=%s", cpus,
                         value_of(from, "SLURM_TRES_PER_TASK"));
    finding->result = result_is(out, "srun reads both, and will not choose");
    finding_cure(out, finding, cure_srun_option(out, &from->step->line, "--cpus-per-task", cpus));
}

/* A job with -c and --ntasks-per-gpu exports what its own srun rejects, until an update of Slurm
 * 25.05. If the variable holds only the CPUs, nothing is lost with it, since SLURM_CPUS_PER_TASK
 * holds them too. */
static void check_own_tasks_per_gpu(const struct inheritance *from)
{
    struct findings *out = from->out;
    const char *tres = value_of(from, "SLURM_TRES_PER_TASK");
    const char *tasks = value_of(from, "SLURM_NTASKS_PER_GPU");

    if (out->count > 0 || from->step->release >= 2505 || !tasks ||
        exported_cpus_per_task(from) == 0 || strchr(tres, ',') ||
        !value_of(from, "SLURM_CPUS_PER_TASK") || types_any(from, gpus))
        return;

    struct finding *finding = finding_add(
        out, ACTION_WARN, "srun inherited both --cpus-per-task and --ntasks-per-gpu from its job");
    finding->found = say(out, "SLURM_TRES_PER_TASK=%s SLURM_NTASKS_PER_GPU=%s", tres, tasks);
    finding->result = result_is(out, "srun takes only one of these variables");
    finding_cure(out, finding, "unset SLURM_TRES_PER_TASK");
}

/* 0 if unknown. */
static uint32_t job_cpus(const struct inheritance *from)
{
    return layout_parse(from->out->arena, value_of(from, "SLURM_JOB_CPUS_PER_NODE")).tasks;
}

static void check_cpus_fit(const struct inheritance *from)
{
    const uint64_t each = exported_cpus_per_task(from);
    const uint32_t tasks =
        types_any(from, task_count) ? 1 : number32_or(value_of(from, "SLURM_NTASKS"), 1);

    if (job_cpus(from) > 0 && each > 1 && each * tasks > job_cpus(from))
        blame_cpus_per_task(from, say(from->out,
                                      "srun asked for %" PRIu64
                                      " CPUs for each task, and this job has %" PRIu32 " in all",
                                      each, job_cpus(from)));
}

/* A count that this job had asked for would fit it. */
static void check_task_count(const struct inheritance *from)
{
    static const char names[] = "SLURM_NTASKS SLURM_NPROCS SLURM_NTASKS_PER_NODE";
    const uint32_t tasks = number32_or(value_of(from, "SLURM_NTASKS"), 0);
    const uint32_t cpus = job_cpus(from);

    if (cpus > 0 && tasks > cpus && names_that(from, names, inherits).count > 0 &&
        !value_of(from, "SLURM_OVERCOMMIT") && !types_any(from, task_count))
        blame(from, names_that(from, names, is_set),
              say(from->out, "srun asked for %" PRIu32 " tasks, and this job has %" PRIu32 " CPU%s",
                  tasks, cpus, text_plural(cpus)));
}

/* 0 if it is not typed, or is no plain number. */
static uint32_t typed_number(const struct inheritance *from, const char *option)
{
    return number32_or(srunline_value(&from->step->line, option), 0);
}

/* Outside a job the same command would have got its CPUs, and Slurm's error gives no numbers. */
static void check_own_size(const struct inheritance *from)
{
    struct findings *out = from->out;
    const uint32_t typed_tasks = typed_number(from, "--ntasks");
    const uint32_t each = typed_number(from, "--cpus-per-task");
    const uint32_t tasks =
        typed_tasks ? typed_tasks : number32_or(value_of(from, "SLURM_NTASKS"), 1);
    const uint64_t cpus = tasks * number_max(each, 1);

    if (out->count > 0 || (!typed_tasks && !each) || from->step->line.components != 1 ||
        job_cpus(from) == 0 || cpus <= job_cpus(from) || value_of(from, "SLURM_OVERCOMMIT") ||
        srunline_value(&from->step->line, "--overcommit"))
        return;

    struct finding *finding =
        finding_add(out, ACTION_WARN, "srun inherited job %s, which is too small for this step",
                    value_of(from, "SLURM_JOB_ID"));
    finding->found = say(out, "the step asks for %" PRIu64 " CPUs, and the job has %" PRIu32, cpus,
                         job_cpus(from));
    finding->result = result_is(out, "inside a job, srun can use only what the job was given");
    finding_cure(out, finding,
                 say(out, "give sbatch or salloc --ntasks=%" PRIu32 "%s", tasks,
                     each > 1 ? say(out, " --cpus-per-task=%" PRIu32, each) : ""));
}

static bool inherits_gpus(const struct inheritance *from, const char *name)
{
    return inherits(from, name) &&
           (!text_is(name, "SLURM_TRES_PER_TASK") || strstr(value_of(from, name), "gres"));
}

static void check_gpus(const struct inheritance *from)
{
    if (!value_of(from, "SLURM_GRES") && !types_any(from, gpus))
        blame(from, names_that(from, GPU_VARIABLES, inherits_gpus),
              "srun asked for GPUs that this job does not have");
}

/* Slurm's PMI-2 server answers MPI_Comm_spawn with an srun of its own, which names the caller. */
static bool serves_pmi2_spawn(const struct inheritance *from)
{
    return text_is(value_of(from, "SLURM_PMI2_SPAWNER_JOBID"),
                   say(from->out, "%s.%s", env_get(from->source, "SLURM_JOB_ID"),
                       env_get(from->source, "SLURM_STEP_ID")));
}

/* Up to MPICH 4.1, mpiexec answers it with one more srun, for a group other than 0. */
static bool serves_hydra_spawn(const struct inheritance *from)
{
    const struct strings command = from->step->argv;

    for (size_t i = 1; i + 1 < command.count; i++)
        if (text_is(command.items[i], "--pgid"))
            return text_is(path_base(command.items[0]), "hydra_pmi_proxy") &&
                   !text_is(command.items[i + 1], "0");
    return false;
}

/* Then mpirun has written the command line, and the user cannot change it. */
static bool starts_daemon(struct strings command)
{
    return command.count > 0 && launcher_is_daemon(path_base(command.items[0]));
}

static struct finding *add_deadlock(struct findings *out, const char *title)
{
    struct finding *finding = finding_add(out, ACTION_WARN, "%s", title);

    finding->found = "no other step of the job is running";
    finding->result =
        result_is(out, "neither step can go on, and the job waits until its time limit");
    return finding;
}

static void check_wait(const struct inheritance *from)
{
    static const char always_overlap[] = "export SLURM_OVERLAP=1";
    const struct srunline *line = &from->step->line;
    struct findings *out = from->out;

    if (types_any(from, "--overlap") || value_of(from, "SLURM_OVERLAP"))
        return;
    if (from->is_enclosing_step ? serves_pmi2_spawn(from) : serves_hydra_spawn(from)) {
        struct finding *finding = add_deadlock(
            out,
            "MPI_Comm_spawn needs a new step, which is waiting for what the caller's step holds");
        finding_cure(out, finding, always_overlap);
        return;
    }
    if (!from->is_enclosing_step)
        return;

    struct finding *finding =
        add_deadlock(out, say(out, "srun is waiting for what %s holds, and runs inside that step",
                              source_name(from)));
    if (line->components != 1 || starts_daemon(from->step->argv)) {
        finding_cure(out, finding, always_overlap);
        return;
    }
    finding_cure(out, finding, cure_srun_option(out, line, "--overlap", NULL));
    finding_cure_if(out, finding, "where another program runs srun", always_overlap);
}

/* A step's own counts and memory fit its job, so these are only ever another job's fault. */
static void check_other_jobs_request(const struct inheritance *from)
{
    const enum srun_trouble trouble = from->trouble;

    if (trouble == SRUN_BAD_OPTIONS) {
        check_memory(from);
        check_tasks_per_gpu(from);
        check_cpus_agree(from);
    }
    if (trouble == SRUN_BAD_GRES)
        check_gpus(from);
    if (trouble == SRUN_NO_STEP) {
        check_task_count(from);
        check_cpus_fit(from);
    }
}

static void check_source(const struct inheritance *from)
{
    const enum srun_trouble trouble = from->trouble;

    if (trouble == SRUN_BAD_BINDING)
        check_binding(from);
    if (trouble == SRUN_BAD_OPTIONS)
        check_distribution(from);
    if (!from->is_enclosing_step)
        check_other_jobs_request(from);
}

void check_inherited_setting_of_srun(const struct facts *facts, struct findings *out)
{
    const struct step *step = facts->step;
    struct inheritance from = {step, facts->srun->trouble, out, step->env,
                               step_encloses(step->env)};

    if (step->export.variable && step->export.is_limited)
        check_inherited_export(facts, out);
    if (!from.is_enclosing_step)
        from.source = strings_split(out->arena, env_get(step->env, SUBMITTER_VARIABLE), " ");
    if (!env_value(step->env, "SLURM_JOB_ID") || types_any(&from, "--jobid --het-group"))
        return;
    if (from.trouble == SRUN_WAITS)
        check_wait(&from);
    if (env_value(from.source, "SLURM_JOB_ID"))
        check_source(&from);
    if (from.trouble == SRUN_BAD_OPTIONS) {
        check_own_cpus_agree(&from);
        check_own_tasks_per_gpu(&from);
    }
    if (from.trouble == SRUN_NO_STEP)
        check_own_size(&from);
}
