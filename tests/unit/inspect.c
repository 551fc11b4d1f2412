/* inspect() and its plan, on real files. The MPI library is a stand-in with MPICH's marks. */
#include <unistd.h>

#include "base/bounds.h"
#include "base/file.h"
#include "fixtures.h"
#include "output/planner.h"
#include "program/program.h"
#include "scenario.h"
#include "slurm/step.h"

static void make_programs(void)
{
    fixtures_make("CODE='const char MPII_Version_string[] = \"4.0.2\", marks[] = \"MPI_COMM_WORLD "
                  "MPICH Version PMI_FD MPIR_CVAR_PMI_VERSION\"; int MPI_Init(void) { return 0; } "
                  "int PMPI_Init(void) { return 0; }' lib libmpich.so.12\n"
                  "CODE='int MPI_Init(void); int f(void) { return MPI_Init(); }' "
                  "exe app libmpich.so.12 RPATH=.\n"
                  "exe serial; mkdir -p machine/sys/class/infiniband/mlx5_0/ports/1\n"
                  "echo '4: ACTIVE' >machine/sys/class/infiniband/mlx5_0/ports/1/state");
}

static struct inspection *inspect_scenario(struct scenario *scenario, const char *site)
{
    struct settings *settings = settings_load(test_arena, words_of(site), "line", getuid());

    put_file("slurm.conf", "MpiDefault=pmix\n");
    settings->sysroot = path_real(test_arena, "machine");
    scenario_facts(scenario);
    return inspect(test_arena, &(struct request){settings, &(struct job_options){0},
                                                 &scenario->step, .slurm_conf = "slurm.conf"});
}

static struct scenario *multi_prog(const char *words, const char *file, uint32_t tasks)
{
    struct scenario *scenario =
        scenario_new(text_format(test_arena, "%s layout=%" PRIu32, words, tasks));
    struct step *step = &scenario->step;

    step->argv = strings_of(test_arena, (const char *[]){"file", file}, 2);
    step->line = srunline_of(test_arena, words_of("srun --multi-prog file"));
    for (uint32_t rank = 0; rank < tasks; rank++)
        strings_add(test_arena, &step->ranks, text_format(test_arena, "%" PRIu32, rank));
    return scenario;
}

TEST(a_refused_step_is_not_also_fixed)
{
    make_programs();

    const struct inspection *inspection = inspect_scenario(scenario_new("soft=8M"), "");
    ck_assert(inspection->refused && inspection->findings.count == 2);
    ck_assert_int_eq(inspection->findings.items[1]->proposed, ACTION_FIX);
    ck_assert_int_eq(inspection->findings.items[1]->action, ACTION_OFF);
    inspection = inspect_scenario(scenario_new("soft=8M"), "skip=pmi-mismatch");
    ck_assert(inspection_verdict(inspection) == ACTION_FIX && inspection->findings.count == 1);
    ck_assert_uint_eq(
        inspect_scenario(scenario_new("soft=8M"), "exempt_programs=app")->findings.count, 0);
}

TEST(each_task_gets_only_the_edits_of_its_program)
{
    struct scenario *scenario =
        multi_prog("pmi2 asked MPIR_CVAR_PMI_VERSION=2", "1 ./app\n* ./serial %t\n", 3);
    struct plan *plan = arena_alloc(test_arena, sizeof *plan);

    make_programs();
    ck_assert(plan_make(test_arena, inspect_scenario(scenario, ""), 0, plan));
    assert_text(strings_join(test_arena, plan_edits(test_arena, plan, 1), " "),
                "MPIR_CVAR_PMI_VERSION");
    ck_assert(plan_edits(test_arena, plan, 0).count == 0 &&
              plan_edits(test_arena, plan, 2).count == 0);
    ck_assert_uint_eq(plan_edits(test_arena, plan, 3).count, 0);
}

TEST(programs_past_the_limit_are_unknown)
{
    make_programs();
    shell("for i in {0..%d}; do ln -s serial p$i; done", MAX_PROGRAMS + 1);

    const struct inspection *inspection =
        inspect_scenario(multi_prog("", "* ./p%t\n", MAX_PROGRAMS + 2), "");
    const uint8_t *program_of = inspection->program_of;
    assert_text(inspection->programs[program_of[MAX_PROGRAMS - 1]].program->unknown, NULL);
    assert_has(inspection->programs[program_of[MAX_PROGRAMS]].program->unknown,
               "limit of 64 programs");
    ck_assert_uint_eq(program_of[MAX_PROGRAMS + 1], program_of[MAX_PROGRAMS]);
}

TEST(a_plan_that_does_not_fit_says_so)
{
    struct inspection *inspection =
        scenario_inspect(scenario_new("intel asked has-pmi1"), "", NULL);

    inspection->findings.items[0]->edits[0].value = repeated("x", PLAN_POOL_BYTES);
    ck_assert(!plan_make(test_arena, inspection, 0, arena_alloc(test_arena, sizeof(struct plan))));
}
