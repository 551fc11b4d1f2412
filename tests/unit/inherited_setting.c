/* What is said beside an srun that starts no task. */
#include "rules/srun.h"

#include "base/env.h"
#include "slurm/step_list.h"
#include "slurm/variables.h"
#include "unit.h"

#define MASK "SLURM_CPU_BIND=quiet,mask_cpu:0x3 "
#define BOUND MASK "SLURM_CPU_BIND_LIST=0x3 "
#define FOUR "SLURM_NTASKS=4 "
#define ASK "give sbatch or salloc --ntasks="

static const struct {
    enum srun_trouble trouble;
    const char *line;
    /* What the job has inherited, or NULL if it was not submitted from another; and the rest. */
    const char *inherited;
    const char *own;
    const char *cure;
} sruns[] = {
    {SRUN_BAD_BINDING, "srun app", BOUND, "", "unset SLURM_CPU_BIND"},
    {SRUN_BAD_BINDING, "srun app", NULL, BOUND "SLURM_STEP_ID=2", "unset SLURM_CPU_BIND"},
    {SRUN_BAD_BINDING, "srun app", NULL, MASK "SLURM_STEP_ID=2", NULL},
    {SRUN_BAD_BINDING, "srun app", "", BOUND, NULL},
    {SRUN_BAD_BINDING, "srun --cpu-bind map_cpu:9 app", BOUND, "", NULL},
    {SRUN_BAD_BINDING, "srun app --cpu-bind=x", BOUND, "", "unset SLURM_CPU_BIND"},
    {SRUN_NO_STEP, "srun app", BOUND, "", NULL},

    {SRUN_NO_STEP, "srun app", FOUR BOUND, "SLURM_JOB_CPUS_PER_NODE=1(x3)",
     "unset SLURM_NTASKS SLURM_CPU_BIND"},
    {SRUN_NO_STEP, "srun app", "SLURM_NTASKS_PER_NODE=2", FOUR "SLURM_JOB_CPUS_PER_NODE=1(x2)",
     "unset SLURM_NTASKS SLURM_NTASKS_PER_NODE"},
    {SRUN_NO_STEP, "srun -c9 app", FOUR, "SLURM_JOB_CPUS_PER_NODE=2(x2)",
     ASK "4 --cpus-per-task=9"},
    {SRUN_NO_STEP, "srun -n4 app", NULL, "SLURM_JOB_CPUS_PER_NODE=2(x2)", NULL},
    {SRUN_NO_STEP, "srun -O -n9 app", NULL, "SLURM_JOB_CPUS_PER_NODE=2(x2)", NULL},
    {SRUN_NO_STEP, "srun -n9 app : app", NULL, "SLURM_JOB_CPUS_PER_NODE=2(x2)", NULL},
    {SRUN_NO_STEP, "srun app -n9", NULL, "SLURM_JOB_CPUS_PER_NODE=2(x2)", NULL},
    {SRUN_NO_STEP, "srun -ln9 app", FOUR, "SLURM_JOB_CPUS_PER_NODE=1", ASK "9"},
    {SRUN_NO_STEP, "srun --jobid=3 app", FOUR, "SLURM_JOB_CPUS_PER_NODE=1", NULL},
    {SRUN_NO_STEP, "srun app", "", FOUR "SLURM_JOB_CPUS_PER_NODE=1", NULL},
    {SRUN_NO_STEP, "srun app", FOUR, "SLURM_JOB_CPUS_PER_NODE=x", NULL},
    {SRUN_NO_STEP, "srun app", "SLURM_TRES_PER_TASK=cpu=2", FOUR "SLURM_JOB_CPUS_PER_NODE=4",
     "unset SLURM_TRES_PER_TASK"},
    {SRUN_NO_STEP, "srun -n9 app", "SLURM_TRES_PER_TASK=cpu=2", FOUR "SLURM_JOB_CPUS_PER_NODE=4",
     ASK "9"},

    {SRUN_BAD_OPTIONS, "srun app", "SLURM_MEM_PER_CPU=1", "SLURM_MEM_PER_GPU=1",
     "unset SLURM_MEM_PER_CPU"},
    {SRUN_BAD_OPTIONS, "srun --mem=1 app", "SLURM_MEM_PER_CPU=1", "SLURM_MEM_PER_GPU=1", NULL},
    {SRUN_BAD_OPTIONS, "srun --bogus app", "SLURM_MEM_PER_CPU=1", "", NULL},
    {SRUN_BAD_OPTIONS, "srun app", "SLURM_NTASKS_PER_NODE=2", "SLURM_NTASKS_PER_GPU=1",
     "unset SLURM_NTASKS_PER_NODE"},
    {SRUN_BAD_OPTIONS, "srun app", "SLURM_TRES_PER_TASK=gres/gpu=1,cpu=4", "SLURM_CPUS_PER_TASK=1",
     "unset SLURM_TRES_PER_TASK"},
    {SRUN_BAD_OPTIONS, "srun app", "SLURM_TRES_PER_TASK=cpu:4", "SLURM_CPUS_PER_TASK=4", NULL},
    {SRUN_BAD_OPTIONS, "srun -w n1 app", "SLURM_DISTRIBUTION=arbitrary", "", NULL},
    {SRUN_BAD_OPTIONS, "srun app", "SLURM_DISTRIBUTION=cyclic", "", NULL},

    {SRUN_BAD_GRES, "srun app", "SLURM_GPUS=1 SLURM_TRES_PER_TASK=cpu=2", "", "unset SLURM_GPUS"},
    {SRUN_BAD_GRES, "srun -G9 app", "SLURM_GPUS=1", "", NULL},

    {SRUN_BAD_OPTIONS, "srun app", NULL, "SLURM_CPUS_PER_TASK=2 SLURM_TRES_PER_TASK=cpu:1",
     "add --cpus-per-task=2 to this srun"},
    {SRUN_BAD_OPTIONS, "srun -c2 app", NULL, "SLURM_CPUS_PER_TASK=2 SLURM_TRES_PER_TASK=cpu:1",
     NULL},
    {SRUN_BAD_OPTIONS, "srun app", NULL, "SLURM_CPUS_PER_TASK=2 SLURM_TRES_PER_TASK=cpu=2", NULL},
    {SRUN_BAD_OPTIONS, "srun app", NULL,
     "SLURM_CPUS_PER_TASK=2 SLURM_TRES_PER_TASK=cpu=2 SLURM_NTASKS_PER_GPU=1",
     "unset SLURM_TRES_PER_TASK"},
    {SRUN_BAD_OPTIONS, "srun app", NULL,
     "SLURM_CPUS_PER_TASK=2 SLURM_TRES_PER_TASK=cpu=2,license/a=1 SLURM_NTASKS_PER_GPU=1", NULL},

    {SRUN_WAITS, "srun app a;b", NULL, "SLURM_STEP_ID=0", "add --overlap to this srun"},
    {SRUN_WAITS, "srun -n 1 /bin/hydra_pmi_proxy --pgid 0", NULL, "SLURM_STEP_ID=0",
     "export SLURM_OVERLAP=1"},
    {SRUN_WAITS, "srun a : b", NULL, "SLURM_STEP_ID=0", "export SLURM_OVERLAP=1"},
    {SRUN_WAITS, "srun --overlap app", NULL, "SLURM_STEP_ID=0", NULL},
    {SRUN_WAITS, "srun app", NULL, "SLURM_STEP_ID=4294967290", NULL},
    {SRUN_WAITS, "srun app", "SLURM_STEP_ID=0", "", NULL},
    {SRUN_WAITS, "srun app", NULL, "SLURM_STEP_ID=0 SLURM_PMI2_SPAWNER_JOBID=8.0",
     "export SLURM_OVERLAP=1"},
    {SRUN_WAITS, "srun app", NULL, "SLURM_STEP_ID=1 SLURM_PMI2_SPAWNER_JOBID=8.0",
     "add --overlap to this srun"},
    {SRUN_WAITS, "srun -n 1 /bin/hydra_pmi_proxy --pgid 1", NULL, "", "export SLURM_OVERLAP=1"},
    {SRUN_WAITS, "srun -n 1 /bin/hydra_pmi_proxy --pgid 0", NULL, "", NULL},
    {SRUN_WAITS, "srun app --pgid 1", NULL, "", NULL},
};

TEST_ROWS(blames_only_what_srun_has_inherited_and_used, sruns)
{
    const char *inherited = row->inherited ? row->inherited : "";
    struct strings env =
        words_of(text_format(test_arena, "SLURM_JOB_ID=8 %s %s", inherited, row->own));
    struct findings findings = {.arena = test_arena};
    const struct srun_facts srun = {row->trouble};
    struct step step = {0};

    if (row->inherited)
        env = env_with(test_arena, env, SUBMITTER_VARIABLE,
                       text_format(test_arena, "SLURM_JOB_ID=7 %s", inherited));
    step_describe_in_srun(test_arena, &step, words_of(row->line), env);
    step.release = 2411;
    check_inherited_setting_of_srun(&(struct facts){.step = &step, .srun = &srun}, &findings);
    assert_text(findings.count > 0 ? findings.items[0]->cures[0].text : NULL, row->cure);
}

#define RUNS(id) "StepId=" id " State=RUNNING Name=a b SrunHost:Pid=login:5\n"
#define PENDS(pid) "StepId=8.TBD State=PENDING SrunHost:Pid=n1:" pid "\n"

static const struct {
    const char *list;
    bool is_stuck;
} lists[] = {
    {RUNS("8.2") PENDS("44"), true},
    {RUNS("8.batch") RUNS("8.extern") RUNS("7_1.2+0") PENDS("9") PENDS("44"), true},
    {RUNS("8.1") RUNS("8.2") PENDS("44"), false},
    {RUNS("8.2") PENDS("144"), false},
    {RUNS("8.2"), false},
    {PENDS("44"), false},
    {"=\n.\nStepId=\nState=PENDING", false},
    {NULL, false},
};

TEST_ROWS(srun_is_stuck_only_if_nothing_else_could_end, lists)
{
    ck_assert_int_eq(step_list_shows_deadlock(test_arena, row->list, 2, 44), row->is_stuck);
}

TEST(the_first_running_step_is_one_that_holds_cpus)
{
    struct listed_step step = {0};

    ck_assert(!step_list_first_running(test_arena, NULL, &step));
    ck_assert(!step_list_first_running(test_arena, RUNS("8.batch") PENDS("44"), &step));
    ck_assert(step_list_first_running(test_arena, RUNS("8.batch") PENDS("44") RUNS("8.2"), &step));
    ck_assert(step.number == 2 && step.srun_pid == 5);
}

static const struct {
    const char *export;
    const char *env;
} exports[] = {
    {NULL, "A=1 B=2"},
    {"ALL,B=3", "A=1 B=3"},
    {"NONE", ""},
    {"B,C,D=4", "B=2 D=4"},
};

TEST_ROWS(a_task_gets_what_export_lets_through, exports)
{
    const struct step_export export =
        step_export_of(test_arena, &(struct srunline){0}, NULL, row->export);

    assert_text(
        strings_join(test_arena, step_export_apply(test_arena, export, words_of("A=1 B=2")), " "),
        row->env);
}
