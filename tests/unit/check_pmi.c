#include "scenario.h"

static const struct verdict mismatch[] = {
    {"mpich", REFUSES, "./app needs --mpi=pmi2, but this step has --mpi=pmix (the site default)"},
    {"mpich none", REFUSES, "the results of one calculation would be wrong"},
    {"mpich pmix_v4 asked", REFUSES, "add --mpi=pmi2"},
    {"mpich types=pmix", REFUSES, "install Slurm's pmi2 plugin"},
    {"ompi4 pmi2", REFUSES, "would abort"},
    {"ompi4 none farm-sign", REFUSES, "add --mpi=none"},
    {"mpich none interactive", REFUSES, "--mpi=none (from salloc's shell)"},
    {"mpich asked farm-sign", REFUSES, "add --mpi=pmi2"},
    {"mpich nested default=none farm-sign", REFUSES, "(from SLURM_MPI_TYPE)"},
    {"ompi5 pmi2", REFUSES, "add --mpi=pmix"},
    {"mpich-pmix pmi2", REFUSES, "abort, or would not find each other"},
    {"gasnet=IBV pmi-spawner", REFUSES, "PMI2_Job_GetId"},
    {"mpich env-i", WARNS, "remove -i from env"},
    {"mpich none farm-sign", WARNS, "different arguments, so the tasks may be meant as separate"},
    {"mpich nested farm-sign", WARNS, "add --mpi=none"},
    {"mvapich2 none farm-sign", WARNS, "may be meant as separate runs"},
    {"ompi4 none origin-unknown", WARNS, "srun did not tell"},
    {"mpich none origin-unknown", WARNS, "srun did not tell"},
    {"mpich doubt", WARNS, "only a library"},
    {"mpich PMI_PORT=h:1", WARNS, "PMI_PORT"},
    {"mpich overrides=PMI_FD", WARNS, "changes the variables"},
    {"mpich-pmix pmi2 pmi2-unsure", WARNS, "built-in client"},
    {"mpich pmi2 env-i", WARNS, "env -i hides"},
    {"mpich pmi2 serial-peer", WARNS, "./monitor in the same step never does"},
    {"", SILENT},
    {"mpich none asked", SILENT},
    {"ompi4 none asked", SILENT},
    {"ompi5 none asked", SILENT},
    {"intel none asked", SILENT},
    {"mpich pmi2 farm-sign", SILENT},
    {"mpich pmi2", SILENT},
    {"ompi4 pmix_v4", SILENT},
    {"mpich-slurm none", SILENT},
    {"mpich layout=1", SILENT},
    {"ompi4 none layout=1", SILENT},
    {"mpich cray_shasta", SILENT},
    {"mpich linked-only", SILENT},
    {"mpich client-unknown", SILENT},
    {"mpich unknown", SILENT},
    {"ompi4 pmi2 gasnet=IBV mpi-spawner pmi-spawner GASNET_SPAWN_CONTROL=pmi", SILENT},
};
TEST_VERDICTS(pmi_mismatch, CHECK_PMI_MISMATCH, "", mismatch)

static const struct verdict library[] = {
    {"asked loads-pmix has-pmix has-pmi1", FIXES, "set I_MPI_PMI_LIBRARY=/pmix.so;"},
    {"asked has-pmix has-pmi1", FIXES, "set I_MPI_PMI_LIBRARY=/pmi1.so;"},
    {"pmix_v4 asked loads-pmix plain-libpmix has-pmix", FIXES, "=/pmix.so;"},
    {"none names-pmi2 I_MPI_PMI_LIBRARY=x has-pmi1", FIXES, "if they are separate runs"},
    /* Tasks that would run alone are joined only under a type that the user chose. */
    {"none has-pmi1", REFUSES, "one calculation: add --mpi=pmi2"},
    {"loads-pmix has-pmix has-pmi1", REFUSES, "separate runs: add --mpi=none"},
    {"none has-pmi1 types=none,pmix", REFUSES, "export I_MPI_PMI_LIBRARY=/pmi1.so"},
    {"origin-unknown has-pmi1", WARNS, "srun did not tell"},
    {"pmi2 layout=3,1 has-pmi2", FIXES, "one node has 1 task and another 3"},
    {"pmi2 names-pmix I_MPI_PMI_LIBRARY=x", FIXES, "unset I_MPI_PMI_LIBRARY;"},
    {"none asked names-pmi2 I_MPI_PMI_LIBRARY=x has-pmi1", FIXES, "unset I_MPI_PMI_LIBRARY;"},
    {"asked names-missing I_MPI_PMI_LIBRARY=x has-pmi1 I_MPI_PMI=pmi2", FIXES,
     "=/pmi1.so; unset I_MPI_PMI;"},
    {"pmi2 names-pmi2 I_MPI_PMI_LIBRARY=x I_MPI_PMI=PMIx", FIXES, "contradicts"},
    {"", REFUSES, "add --mpi=pmi2"},
    {"pmi2 layout=3,1 has-pmi1", REFUSES, "lacks Slurm's libpmi2.so.0"},
    {"layout=3,1 has-pmi1 has-pmi2", REFUSES, "add --mpi=pmi2"},
    {"none origin-unknown has-pmi1", WARNS, "srun did not tell"},
    {"doubt", WARNS, "only a library"},
    {"none has-pmi1 farm-sign", WARNS, "add --mpi=none"},
    {"pmix_v4 asked has-pmi1 farm-sign", WARNS, "add --mpi=none"},
    {"pmi2 default=pmi2 names-pmix I_MPI_PMI_LIBRARY=x farm-sign", REFUSES, "add --mpi=none"},
    {"none names-pmi1 I_MPI_PMI_LIBRARY=x I_MPI_PMI=pmi2 farm-sign", REFUSES, "add --mpi=none"},
    {"pmi2 asked names-pmix I_MPI_PMI_LIBRARY=x farm-sign", FIXES, "unset I_MPI_PMI_LIBRARY;"},
    {"none asked names-pmi1 I_MPI_PMI_LIBRARY=x I_MPI_PMI=pmi2", FIXES, "unset I_MPI_PMI_LIBRARY;"},
    {"layout=1 doubt names-pmi2 I_MPI_PMI_LIBRARY=x has-pmi1", FIXES,
     "[quiet] unset I_MPI_PMI_LIBRARY;"},
    {"pmi2 layout=3,1 SLURM_DISTRIBUTION=plane SLURM_DIST_PLANESIZE=2", REFUSES, "another 3"},
    {"pmi2 layout=3,1 SLURM_DISTRIBUTION=plane SLURM_DIST_PLANESIZE=3", SILENT},
    {"old names-pmi1 I_MPI_PMI_LIBRARY=x I_MPI_FABRICS=shm:dapl mlx4=4G", WARNS, "MTT 4 GiB"},
    {"pmi2", SILENT},
    {"pmi2 layout=2,1", SILENT},
    {"pmi2 layout=3,1 old", SILENT},
    {"pmi2 names-pmi2 I_MPI_PMI=pmi2", SILENT},
    {"names-pmi1 I_MPI_FABRICS=shm:dapl", SILENT},
    {"loads-pmix plain-libpmix", SILENT},
    {"none asked has-pmi1", SILENT},
    {"layout=1", SILENT},
    {"names-unknown", SILENT},
    {"unsearched", SILENT},
    {"PMI_PORT=h:1", SILENT},
    {"cray_shasta", SILENT},
};
TEST_VERDICTS(pmi_library, CHECK_PMI_LIBRARY, "intel", library)

static const char *const fixed_for_dapl[] = {"asked has-pmi1",
                                             "names-pmi1 I_MPI_PMI_LIBRARY=x I_MPI_PMI=pmi2"};

TEST_ROWS(a_fix_that_leaves_dapl_on_slurms_pmi1_comes_with_the_warning, fixed_for_dapl)
{
    const struct findings found = scenario_check(
        scenario_new(text_format(test_arena, "intel old mlx4=4G I_MPI_FABRICS=dapl %s", *row)));

    ck_assert_uint_eq(found.count, 2);
    ck_assert(found.items[0]->id == CHECK_PMI_LIBRARY && found.items[0]->proposed == ACTION_FIX);
    assert_has(found.items[1]->title, "can fail over DAPL");
}

TEST(pmi_libraries_are_searched_for_only_when_needed)
{
    ck_assert(scenario_check(scenario_new("intel unsearched")).wants & WANT_PMI_LIBRARIES);
    ck_assert_uint_eq(scenario_check(scenario_new("intel unsearched pmi2")).wants, 0);
    ck_assert_uint_eq(scenario_check(scenario_new("ompi4=pml_ucx mlx5")).wants, 0);
}

static const struct verdict environment[] = {
    {"ompi4 none layout=1 SLURM_STEP_ID=0", FIXES, "unset SLURM_STEP_ID;"},
    {"mpich5 layout=1 PMIX_RANK=0 PMIX_NAMESPACE=x", FIXES,
     "unset PMIX_RANK; unset PMIX_NAMESPACE;"},
    {"hydra PMIX_RANK=0", FIXES, "unset PMIX_RANK;"},
    {"mpich pmi2 reads-version MPIR_CVAR_PMI_VERSION=2 MPICH_PMI_VERSION=x", FIXES,
     "unset MPIR_CVAR_PMI_VERSION; unset MPICH_PMI_VERSION;"},
    {"ompi4 none layout=1 SLURM_STEP_ID=0 doubt", FIXES, "[quiet]"},
    {"ompi4 none asked SLURM_STEP_ID=0", FIXES, "unset SLURM_STEP_ID;"},
    {"ompi4 none asked SLURM_STEP_ID=0 names-step-id", FIXES,
     "the command line names SLURM_STEP_ID"},
    {"mpich5 none asked reads-version MPICH_PMI_VERSION=2", FIXES, "unset MPICH_PMI_VERSION;"},
    {"mpich pmi2 reads-version MPICH_PMI_VERSION=2 farm-sign", REFUSES, "add --mpi=none"},
    {"ompi4 none layout=1 SLURM_STEP_ID=0 doubt names-step-id", WARNS, "only a library"},
    {"ompi4 none SLURM_STEP_ID=0", SILENT},
    {"ompi4 layout=1 SLURM_STEP_ID=0", SILENT},
    {"mpich layout=1 PMIX_RANK=0", SILENT},
    {"hydra pmi2 PMIX_RANK=0", SILENT},
    {"mpich none asked reads-version MPICH_PMI_VERSION=2", SILENT},
    {"mpich pmi2 MPIR_CVAR_PMI_VERSION=2", SILENT},
    {"mpich pmi2 reads-version MPIR_CVAR_PMI_VERSION=1", SILENT},
};
TEST_VERDICTS(pmi_environment, CHECK_PMI_ENVIRONMENT, "", environment)

static const struct verdict mapping[] = {
    {"mpich map=(vector,(0,4,1))", WARNS, "would run without shared memory"},
    {"mvapich2 map=(vector,(0,4,1))", WARNS, "Bus error"},
    {"mpich map=(vector,(0,2,2))", SILENT},
    {"mpich layout=1(x4) map=(vector,(0,4,1))", SILENT},
    {"mpich-slurm map=(vector,(0,4,1))", SILENT},
    {"mpich pmix map=(vector,(0,4,1))", SILENT},
    {"mpich", SILENT},
};
TEST_VERDICTS(pmi_mapping, CHECK_PMI_MAPPING, "pmi2", mapping)

/* Of 1,023 and 1,024 bytes. */
TEST(a_map_fits_up_to_its_last_byte)
{
    const char *rounds = repeated(",(0,2,1)", 125);
    const char *fits = text_format(test_arena, "pmi2 map=(vector%s,(0,1000,10000))", rounds);
    const char *over = text_format(test_arena, "pmi2 map=(vector%s,(0,10000,10000))", rounds);

    ck_assert_uint_eq(strlen(strchr(fits, '(')), PROCESS_MAP_MAX_BYTES);
    scenario_expect(CHECK_PMI_MAPPING, fits, &(struct verdict){"mvapich2", SILENT});
    scenario_expect(CHECK_PMI_MAPPING, over,
                    &(struct verdict){"mvapich2", REFUSES, "add --distribution=block"});
    scenario_expect(CHECK_PMI_MAPPING, over, &(struct verdict){"mpich", WARNS, "1024 bytes"});
}
