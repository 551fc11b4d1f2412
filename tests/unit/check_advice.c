/* The checks that only ever warn of how a job is set up. */
#include "scenario.h"

static const struct verdict binding[] = {
    {"mvapich2 SLURM_CPU_BIND_TYPE=mask_cpu:", WARNS, "both Slurm and MVAPICH2"},
    {"mvapich2 MV2_ENABLE_AFFINITY=0 MV2_CPU_MAPPING=0:1", WARNS, "MV2_CPU_MAPPING does nothing"},
    {"openmp cpus=2 OMP_NUM_THREADS=3,1", WARNS, "3 threads on 2 CPUs"},
    {"mvapich2 SLURM_CPU_BIND_TYPE=mask_cpu: MV2_ENABLE_AFFINITY=0", SILENT},
    {"mvapich2 SLURM_CPU_BIND_TYPE=mask_cpu: layout=1,1", SILENT},
    {"mvapich2 SLURM_CPU_BIND_TYPE=none", SILENT},
    {"openmp cpus=2 OMP_NUM_THREADS=2", SILENT},
    {"openmp OMP_NUM_THREADS=3", SILENT},
    {"cpus=2 OMP_NUM_THREADS=3", SILENT},
};
TEST_VERDICTS(binding_conflict, CHECK_BINDING_CONFLICT, "", binding)

static const struct verdict confined[] = {
    {"launcher-cpus=1", WARNS, "add --cpus-per-task=4 to"},
    {"launcher-cpus=1 SLURM_CPUS_PER_TASK=4", WARNS, "4 ranks of ./app share 1 CPU"},
    {"launcher-cpus=2 daemon-step SLURM_CPUS_ON_NODE=4", WARNS, "SLURM_CPU_BIND=none"},
    {"launcher-cpus=2 daemon-step SLURM_CPUS_ON_NODE=2", SILENT},
    {"launcher-cpus=2 SLURM_CPUS_PER_TASK=2", SILENT},
    {"launcher-cpus=2 batch", SILENT},
    {"launcher-cpus=1 cores=2", SILENT},
    {"launcher-cpus=4", SILENT},
    {"launcher-cpus=0", SILENT},
};
TEST_VERDICTS(confined_launcher, CHECK_BINDING_CONFLICT, "mpich cores=8", confined)

static const struct verdict stale[] = {
    {"intel I_MPI_FABRICS=shm:dapl I_MPI_FALLBACK=0", WARNS, "unset I_MPI_FABRICS I_MPI_FALLBACK,"},
    {"mvapich MV2_CPU_MAPPING=0", WARNS, "ignores MV2_CPU_MAPPING=0"},
    {"mvapich MVP_CPU_MAPPING=0", WARNS, "--cpu-bind"},
    {"gasnet=PSM GASNET_PSM_SPAWNER=pmi", WARNS, "GASNET_SPAWN_CONTROL"},
    {"gasnet=PSM pmi-spawner GASNET_PSM_SPAWNER=pmi", SILENT},
    {"intel I_MPI_FABRICS=shm:ofi", SILENT},
    {"intel old I_MPI_FABRICS=shm:dapl", SILENT},
    {"intel age-unknown I_MPI_FALLBACK=0", SILENT},
    {"mvapich reads-mvp MVP_CPU_MAPPING=0", SILENT},
    {"mvapich2 MV2_CPU_MAPPING=0", SILENT},
};
TEST_VERDICTS(stale_variable, CHECK_STALE_VARIABLE, "", stale)

static const struct verdict nested[] = {
    {"launcher", WARNS, "srun starts 4 copies"},
    {"launcher layout=1", SILENT},
    {"", SILENT},
};
TEST_VERDICTS(nested_launcher, CHECK_NESTED_LAUNCHER, "unknown", nested)

TEST(each_check_is_found_by_its_id_and_explained)
{
    for (enum check_id id = 0; id < CHECK_COUNT; id++) {
        const struct check *check = checks[id];
        ck_assert_int_eq(check_find(check->id), id);
        ck_assert_msg(check->summary && check->when && check->action && check->cure &&
                          check->evidence,
                      "%s", check->id);
    }
    ck_assert_int_eq(check_find("PMI_MISMATCH"), CHECK_PMI_MISMATCH);
    ck_assert_int_eq(check_find("pmi"), CHECK_COUNT);
}
