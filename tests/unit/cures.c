/* How cures are worded, and which of them are put to the user as equals. */
#include "rules/cure.h"
#include "scenario.h"
#include "slurm/step.h"

#define ONE "if the tasks are one calculation: "
#define SEPARATE " | if they are separate runs: "
#define ADD(type) "add --mpi=" type " to this srun"

static const struct {
    const char *scenario;
    const char *line;
    const char *cures;
} rows[] = {
    {"mpich", "srun -N2 ./app", ONE ADD("pmi2") SEPARATE ADD("none")},
    {"mpich farm-sign", "srun -N2 ./app", ONE ADD("pmi2") SEPARATE ADD("none")},
    {"mpich asked", "srun --mpi pmix ./app", "replace --mpi pmix with --mpi=pmi2"},
    {"mpich asked", "srun ./app --mpi=own", ADD("pmi2")},
    {"mpich asked", "srun -n1 : -n1 ./app", ADD("pmi2") ", before the first colon"},
    {"ompi4 none default=none", "srun ./app", ONE ADD("pmix") SEPARATE ADD("none")},
    {"ompi4 none default=none may-not-fix", "srun ./app",
     ONE ADD("pmix") SEPARATE ADD("none") ", and put `env -u SLURM_STEP_ID` just before ./app"},
    {"ompi4 none default=none types=none,pmi2", "srun ./app",
     ONE "start the program with its MPI's own mpirun, in a batch script or under salloc | "
         "ask the admins to install Slurm's pmix plugin (mpi_pmix.so), which this cluster "
         "lacks" SEPARATE ADD("none")},
    {"mvapich2", "srun ./app",
     ONE ADD("pmi2") SEPARATE "start each with an `srun -n1 --mpi=pmi2` of its own"},
    {"mpich serial-peer", "srun ./app",
     ONE "run ./monitor in a step of its own, and " ADD("pmi2") SEPARATE ADD("none")},
    {"intel none default=none has-pmi1", "srun ./app", ONE ADD("pmi2") SEPARATE ADD("none")},
    {"ompi4 none layout=1 running shell SLURM_STEP_ID=0", "srun --pty bash", "unset SLURM_STEP_ID"},
    {"ompi4 none layout=1 running SLURM_STEP_ID=0", "srun job.sh",
     "put `env -u SLURM_STEP_ID` just before ./app"},
    {"gasnet=ibv pmi-spawner none layout=1 running shell", "srun --pty bash",
     "put `srun --overlap --mpi=pmi2` just before ./app"},
};

TEST_ROWS(a_cure_is_an_edit_and_a_guess_is_a_question, rows)
{
    struct scenario *scenario = scenario_new(row->scenario);

    scenario->step.line = srunline_of(test_arena, words_of(row->line));

    const struct findings findings = scenario_check(scenario);
    ck_assert_uint_eq(findings.count, 1);
    assert_text(cures_text(findings.items[0]), row->cures);
}

TEST(a_fix_is_made_by_hand_where_the_wrapper_cannot_undo_it)
{
    struct findings out = {.arena = test_arena};
    struct finding finding = {0};

    finding_edit(&out, &finding, "A", "x y");
    finding_edit(&out, &finding, "B", NULL);
    assert_text(cure_of_fix(scenario_facts(scenario_new("")), &out, &finding),
                "export A='x y'; unset B");
    assert_text(cure_of_fix(scenario_facts(scenario_new("overrides=B")), &out, &finding),
                "put `env -u B A='x y'` just before ./app");
}
