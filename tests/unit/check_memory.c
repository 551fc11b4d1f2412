#include <signal.h>

#include "base/number.h"
#include "scenario.h"

static const struct verdict soft[] = {
    {"mlx5 mpich ucx soft=8M", FIXES, "[node] [loud] [soft]"},
    {"mlx5 mpich ucx soft=8M UCX_TLS=tcp,self", FIXES, "[quiet]"},
    {"mlx5 soft=8M propagated", FIXES, "[step] [quiet] [soft]"},
    {"roce unknown soft=0 hard=1", FIXES, "[quiet]"},
    {"mlx5 soft=8M propagated explicit", WARNS, "--propagate"},
    {"mlx5 hard=8M", SILENT},
    {"soft=8M", SILENT},
    {"down soft=8M", SILENT},
    {"mlx5 soft=8M limits-unknown", SILENT},
};
TEST_VERDICTS(memlock_soft, CHECK_MEMLOCK_SOFT, "", soft)

static const struct verdict hard[] = {
    {"mlx5 hard=64K OMPI_MCA_pml=ucx", REFUSES,
     "have 64 KiB a task (slurmd's hard memlock limit), need at least 64 MiB"},
    {"roce mlx5 hard=0 mpich ucx", REFUSES, "mlx5_1 is active"},
    {"mlx5 hard=64K OMPI_MCA_btl=^tcp", REFUSES, "UCX registers"},
    {"mlx5 hard=64K", WARNS, "over TCP, which is far slower"},
    {"mlx5 hard=64K UCX_TLS=rc min-set", WARNS, "over TCP, which is far slower"},
    {"hfi1 ompi4=pml_cm,mtl_psm2 hard=64K", WARNS, "PSM2 registers"},
    {"roce hard=8M UCX_TLS=rc,sm", REFUSES, "forced by UCX_TLS=rc,sm"},
    {"roce hard=8M UCX_TLS=rc,\\tcp", WARNS, "may be enough"},
    {"mlx5 hard=39845887 UCX_NET_DEVICES=mlx5_0:1", REFUSES, "37.9 MiB"},
    {"mlx5 hard=38M UCX_NET_DEVICES=mlx5_0:1", WARNS, "may be enough"},
    {"mlx5 hard=67108863 UCX_NET_DEVICES=mlx5_0:1 min-set", REFUSES, "63.9 MiB"},
    {"mlx5 hard=8M UCX_TLS=ud", WARNS, "without its RC transports"},
    {"mlx5 hard=8M UCX_TLS=rc UCX_IB_RX_QUEUE_LEN=64", WARNS, "resizes"},
    {"mlx5 hard=8M UCX_TLS=rc UCX_MM_SEG_SIZE=64", REFUSES, "forced by"},
    {"mlx5 hard=8M UCX_TLS=rc OMPI_MCA_pml_ucx_priority=0", WARNS, "registers nothing"},
    {"mlx5 hard=8M mpich ofi FI_PROVIDER=verbs", WARNS, "not been measured"},
    {"mlx5 hard=8M mpich ofi FI_PROVIDER=verbs;ofi_rxm min-set", REFUSES, "forced by FI_PROVIDER"},
    {"mlx5 hard=8M mpich ofi FI_PROVIDER=verbs,cxi min-set", WARNS, "may be enough"},
    {"mlx5 hard=65537", WARNS, "may be enough"},
    {"roce hard=64K mpich ucx", WARNS, "may be enough"},
    {"mlx5 hard=8M UCX_TLS=rc UCX_IB_REG_METHODS=odp", WARNS, "may be enough"},
    {"mlx5 hard=64K OMPI_MCA_btl=tcp,self", WARNS, "registers nothing"},
    {"mlx5 hard=64K parameters-unknown", WARNS, "registers nothing"},
    {"mlx5 hard=64K ucx-modules-unknown", WARNS, "registers nothing"},
    {"mlx5 hard=64K doubt OMPI_MCA_pml=ucx", WARNS, "only a library"},
    {"mlx5 hard=64K raisable", FIXES, "[loud] [soft] [hard]"},
    {"mlx5 hard=64K raisable linked-only explicit", FIXES, "[quiet] [hard]"},
    {"mlx5 hard=64M UCX_TLS=rc", SILENT},
    {"mlx5 hard=64K min=64K", SILENT},
    {"mlx5 hard=64K layout=4", SILENT},
    {"mlx5 hard=64K root", SILENT},
    {"mlx5 hard=64K UCX_TLS=tcp,sm", SILENT},
    {"mlx5 hard=64K UCX_TLS=^ib", SILENT},
    {"mlx5 hard=64K UCX_NET_DEVICES=eth0", SILENT},
    {"mlx5 hard=64K OMPI_MCA_pml=ob1", SILENT},
    {"mlx5 hard=64K ucx-without-verbs", SILENT},
    {"mlx5 hard=64K linked-only", SILENT},
    {"mlx5 hard=64K limits-unknown", SILENT},
    {"efa hard=64K mpich ofi", SILENT},
    {"down hard=64K", SILENT},
};
TEST_VERDICTS(memlock_hard, CHECK_MEMLOCK_HARD, "ompi4=pml_ucx", hard)

static const struct verdict headroom[] = {
    {"mlx4=32G ram=64G", WARNS, "options mlx4_core log_num_mtt=22 log_mtts_per_seg=3"},
    {"page=64K mlx4=32G ram=64G", WARNS, "log_num_mtt=18 "},
    {"mlx4=32G ram=65G", WARNS, "log_num_mtt=23 "},
    {"mlx4=32G ram=unlimited", WARNS, "log_num_mtt=49 "},
    {"mthca=4G ram=16G mpich verbs", WARNS, "options ib_mthca num_mtt=1048576 "},
    {"mlx4=51539607551 mem=64G", WARNS, "47.9 GiB of the step's 64 GiB"},
    {"mlx4=48G mem=64G", SILENT},
    {"mlx4=32G ram=64G mem=8G", SILENT},
    {"mlx4=24G mlx4=24G ram=64G", SILENT},
    {"mlx4=1G mlx5 ram=64G", SILENT},
    {"mlx4 ram=64G", SILENT},
    {"mlx4=1G", SILENT},
    {"mlx4=unlimited mlx4=unlimited ram=64G", SILENT},
    {"mlx4=1G layout=27,27", REFUSES, "use --ntasks-per-node=16 or fewer"},
    {"mlx4=1G layout=26,26", SILENT},
    {"mlx4=1G layout=17,17 min-set", REFUSES, "need at least 64 MiB"},
    {"mlx4=1G layout=16,16 min-set", SILENT},
    {"mlx4=1G layout=27,27 UCX_TLS=ud", WARNS, "without its RC transports"},
    {"mlx4=1G layout=27,27 doubt", WARNS, "only a library"},
    {"mlx4=1G layout=27", SILENT},
    {"mlx4=1G min=unlimited min-set", SILENT},
    {"mlx4=1M local=0", SILENT},
    {"mlx5 hard=1G mem=8G", WARNS, "only 1 GiB of its 4 GiB"},
    {"mlx5 hard=3G mem=8G", SILENT},
    {"mlx5 hard=1G mem=8G root", SILENT},
    {"mlx5 hard=8M mem=8G", SILENT},
    {"mlx5 hard=1G mem=8G UCX_TLS=tcp", SILENT},
};
TEST_VERDICTS(registration_headroom, CHECK_REGISTRATION_HEADROOM, "ompi4=pml_ucx", headroom)

static const struct verdict promise[] = {
    {"hard=1G GASNET_PHYSMEM_MAX=3G", WARNS, "export GASNET_PHYSMEM_MAX=2097152K"},
    {"hard=1G ram=6G GASNET_PHYSMEM_MAX=2/3", WARNS, "it is 4 GiB for the node"},
    {"hard=1G ram=15E GASNET_PHYSMEM_MAX=1", WARNS, "promises more"},
    {"hard=1G GASNET_PHYSMEM_MAX=2G", SILENT},
    {"hard=1G ram=8G GASNET_PHYSMEM_MAX=0.25", SILENT},
    {"hard=1G ram=8G GASNET_PHYSMEM_MAX=1/0", SILENT},
    {"GASNET_PHYSMEM_MAX=3T", SILENT},
};
TEST_VERDICTS(gasnet_promise, CHECK_REGISTRATION_HEADROOM, "gasnet=IBV mlx5 layout=2", promise)

static const struct verdict shm[] = {
    {"mpich shm=1000 used=900", WARNS, "[node]"},
    {"nccl shm=unlimited used=unlimited", WARNS, "nearly full"},
    {"mpich shm=1000 used=899", SILENT},
    {"shm=1000 used=1000", SILENT},
    {"mpich", SILENT},
};
TEST_VERDICTS(shm_space, CHECK_SHM_SPACE, "", shm)

static struct findings after_sigbus(struct shm space)
{
    return scenario_check_death(scenario_new(""), &(struct dead_task){1, SIGBUS, .shm = space},
                                NULL);
}

TEST(a_bus_error_is_explained_only_by_a_full_dev_shm)
{
    const struct findings out = after_sigbus((struct shm){64 * MIB, 55 * MIB});

    ck_assert(out.count == 1 && out.items[0]->id == CHECK_SHM_SPACE);
    assert_has(out.items[0]->found, "55 MiB");
    ck_assert_uint_eq(after_sigbus((struct shm){64 * MIB, 8 * MIB}).count, 0);
    ck_assert_uint_eq(after_sigbus((struct shm){0}).count, 0);
}
