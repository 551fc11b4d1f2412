#include "base/env.h"
#include "output/message.h"
#include "random.h"
#include "scenario.h"

#define DAPL "intel old I_MPI_FABRICS=shm:dapl I_MPI_FALLBACK=0 "

static const struct verdict absent[] = {
    {DAPL, REFUSES, "it has no RDMA adapter"},
    {DAPL "down", REFUSES, "down_0:1 (DOWN)"},
    {DAPL "I_MPI_FALLBACK=1", WARNS, "fall back to TCP"},
    {DAPL "layout=4", WARNS, "shared memory"},
    {DAPL "age-unknown", WARNS, "version is unknown"},
    {DAPL "mlx4 no-dat-conf", WARNS, "no /etc/dat.conf"},
    {DAPL "mlx4", SILENT},
    {DAPL "adapters-unknown", SILENT},
    {"intel I_MPI_FABRICS=shm:dapl I_MPI_FALLBACK=0", SILENT},
    {"mpich ofi FI_PROVIDER=verbs;ofi_rxm", REFUSES,
     "unset FI_PROVIDER | name only what n1 has [node]"},
    {"mpich ofi mlx5 FI_PROVIDER=PSM2,efa", REFUSES, "[node]"},
    {"intel I_MPI_OFI_PROVIDER=psm2 FI_PROVIDER=tcp", REFUSES, "I_MPI_OFI_PROVIDER=psm2"},
    {"mpich ofi FI_PROVIDER=verbs layout=4", WARNS, "shared memory"},
    {"ompi4=pml_cm,mtl_ofi FI_PROVIDER=verbs", WARNS, "outside libfabric"},
    {"mpich ofi FI_PROVIDER=verbs,tcp", SILENT},
    {"mpich ofi FI_PROVIDER=^verbs", SILENT},
    {"mpich ofi FI_PROVIDER=psm2 PSM2_DEVICES=self,shm", SILENT},
    {"mpich ofi roce FI_PROVIDER=verbs", SILENT},
    {"mpich ucx FI_PROVIDER=verbs", SILENT},
    {"mpich ucx mlx5 UCX_NET_DEVICES=mlx5_0:2", REFUSES, "its interfaces are lo, eth0"},
    {"ompi4=pml_ucx mlx5 UCX_NET_DEVICES=mlx5_9:1", WARNS, "outside UCX"},
    {"mpich ucx mlx5 UCX_NET_DEVICES=mlx5_9:1,mlx5_0:1", SILENT},
    {"mpich ucx mlx5 UCX_NET_DEVICES=mlx5_0", SILENT},
    {"mpich ucx UCX_NET_DEVICES=eth0", SILENT},
    {"mpich ucx UCX_NET_DEVICES=eth*", WARNS, "no patterns"},
    {"mpich ucx UCX_TLS=rc,sm", REFUSES, "UCX_TLS=rc,sm"},
    {"mpich ucx UCX_TLS=rc,cuda_ipc", WARNS, "NVLink"},
    {"mpich ucx UCX_TLS=rc,tcp", SILENT},
    {"mpich ucx UCX_NET_DEVICES=all", SILENT},
    {"mpich ucx UCX_NET_DEVICES=ib0 layout=4", SILENT},
    {"mpich ucx UCX_NET_DEVICES=ib0 interfaces-unknown", SILENT},
    {"mpich ucx UCX_NET_DEVICES=eth[0-1]", SILENT},
    {"mpich ucx UCX_NET_DEVICES=eth[0-18446744073709551615]", SILENT},
    {"mpich ucx UCX_NET_DEVICES=eth[1-2]", REFUSES, "unset UCX_NET_DEVICES |"},
    {"mpich ucx UCX_NET_DEVICES=eth[0-1]0,eth[0-,eth[0],eth[", REFUSES, "no RDMA adapter"},
    {"mpich ucx mlx5 UCX_NET_DEVICES=mlx5_[0-3]:1", SILENT},
    {"mpich ucx mlx5 UCX_NET_DEVICES=mlx5_0:[1-2]", SILENT},
    {"mpich ucx mlx5 UCX_NET_DEVICES=mlx5_[0-3]", SILENT},
    {"mpich ucx mlx5 UCX_NET_DEVICES=mlx5_[0-3]:2", REFUSES, "mlx5_0:1 (ACTIVE)"},
    {"mpich ucx UCX_NET_DEVICES=ib0 UCX_TLS=rc", REFUSES,
     "unset UCX_NET_DEVICES, and unset UCX_TLS"},
    {"mpich ucx UCX_NET_DEVICES=ib0 overrides=UCX_NET_DEVICES", REFUSES,
     "`env -u UCX_NET_DEVICES`"},
    {"mpich ucx UCX_NET_DEVICES=ib0 MPI_UCX_NET_DEVICES=eth0", REFUSES, "UCX_NET_DEVICES=ib0"},
    {"mpich ucx UCX_NET_DEVICES=ib0 none asked", SILENT},
    {"mpich ucx UCX_NET_DEVICES=ib0 none farm-sign", SILENT},
    {"mpich ucx UCX_NET_DEVICES=ib0 pmi2 farm-sign", REFUSES, "UCX_NET_DEVICES=ib0"},
    {"mpich-slurm ucx UCX_NET_DEVICES=ib0 none asked", REFUSES, "UCX_NET_DEVICES=ib0"},
    {"ompi4=pml_ucx OMPI_MCA_pml=ucx UCX_NET_DEVICES=ib0", WARNS, "sends nothing between nodes"},
    {"ompi4=pml_ucx OMPI_MCA_pml=ucx UCX_NET_DEVICES=ib0 MPI_UCX_NET_DEVICES=eth0", SILENT},
    {"mpich ucx ofi FI_PROVIDER=verbs MPICH_CH4_NETMOD=ofi", REFUSES, "FI_PROVIDER=verbs"},
    {"mpich ucx ofi FI_PROVIDER=verbs MPICH_CH4_NETMOD=ofi MPIR_PARAM_CH4_NETMOD=ucx", SILENT},
    {"mvapich ucx ofi FI_PROVIDER=verbs MPICH_CH4_NETMOD=ofi MVP_CH4_NETMOD=ucx", SILENT},
    {"mpich ofi FI_PROVIDER=verbs MPICH_NEMESIS_NETMOD=tcp", SILENT},
    {"mpich ofi FI_PROVIDER=verbs FI_PREFER_SYSCONFIG=1", SILENT},
    {"cray MPIR_CVAR_GPU_SUPPORT_ENABLED=0 MPICH_GPU_SUPPORT_ENABLED=1", SILENT},
    {"nccl NCCL_SOCKET_IFNAME=ib", WARNS, "no socket interface"},
    {"nccl NCCL_SOCKET_IFNAME==eth", WARNS, "no socket interface"},
    {"nccl NCCL_SOCKET_IFNAME=eth", SILENT},
    {"nccl NCCL_SOCKET_IFNAME=^lo", SILENT},
    {"nccl NCCL_SOCKET_IFNAME=x", SILENT},
    {"nccl NCCL_SOCKET_IFNAME=ib NCCL_COMM_ID=n1:5000", SILENT},
    {"nccl mlx5 NCCL_IB_HCA=mlx5_0:2", WARNS, "sockets"},
    {"nccl mlx5 NCCL_IB_HCA=mlx5", SILENT},
    {"nccl NCCL_IB_HCA=mlx5 NCCL_IB_DISABLE=1", SILENT},
    {"cray MPICH_GPU_SUPPORT_ENABLED=1", WARNS, "libmpi_gtl"},
    {"cray MPICH_GPU_SUPPORT_ENABLED=1 gtl", SILENT},
};
TEST_VERDICTS(fabric_absent, CHECK_FABRIC_ABSENT, "", absent)

static const struct verdict omnipath[] = {
    {"ompi4=pml_ucx,pml_ob1,mtl_psm2 OMPI_MCA_pml=ucx", WARNS, "pml=cm OMPI_MCA_mtl=psm2 "},
    {"ompi4=pml_ucx,pml_ob1,mtl_ofi OMPI_MCA_pml=ucx", WARNS, "mtl=ofi FI_PROVIDER=psm2 "},
    {"ompi4=pml_ucx,pml_ob1 OMPI_MCA_pml=ucx", WARNS, "use an MPI built for PSM2"},
    {"intel FI_PROVIDER=verbs", WARNS, "export FI_PROVIDER=psm2 "},
    {"mpich ucx ofi MPICH_CH4_NETMOD=ucx", WARNS, "export MPIR_CVAR_CH4_NETMOD=ofi "},
    {"mpich ucx none asked", SILENT},
};
TEST_VERDICTS(verbs_on_omnipath, CHECK_VERBS_ON_OMNIPATH, "hfi1", omnipath)

/* Adds what the cure's export and unset commands ask for, as NAME=VALUE and NAME=. */
static void add_requests(struct strings *requests, const char *cure)
{
    const struct strings commands = strings_split(test_arena, cure, ";,|");

    for (size_t i = 0; i < commands.count; i++) {
        const struct strings words = words_of(commands.items[i]);
        const char *verb = NULL;
        for (size_t j = 0; j < words.count; j++) {
            const char *word = words.items[j];
            if (word[0] < 'A' || word[0] > 'Z')
                verb = word;
            else if (text_is(verb, "export"))
                strings_add(test_arena, requests, word);
            else if (text_is(verb, "unset"))
                strings_add(test_arena, requests, text_format(test_arena, "%s=", word));
        }
    }
}

static bool cures_agree(uint64_t *state)
{
    const char *words = text_format(
        test_arena, "%s %s", random_scenario(state),
        random_choice(state,
                      "||hfi1|hfi1 no-dat-conf|hfi1 I_MPI_OFI_PROVIDER=verbs FI_PROVIDER=efa|"
                      "openmp cpus=1 OMP_NUM_THREADS=2 SLURM_CPU_BIND_TYPE=mask_cpu:"));
    const struct findings findings = scenario_check(scenario_new(words));
    bool compared = false;

    for (size_t i = 0; i < findings.count; i++) {
        struct strings own = {0};
        if (text_among(checks[findings.items[i]->id]->id,
                       "fabric-absent verbs-on-omnipath binding-conflict registration-headroom"))
            add_requests(&own, cures_text(findings.items[i]));
        for (size_t j = 0; j < findings.count && own.count > 0; j++) {
            struct strings other = {0};
            if (j != i)
                add_requests(&other, cures_text(findings.items[j]));
            for (size_t k = 0; k < own.count; k++) {
                const char *request = own.items[k];
                const size_t length = strcspn(request, "=");
                const char *value = env_get(other, text_slice(test_arena, request, length));
                ck_assert_msg(!value || text_is(value, request + length + 1), "%s: %s and %s",
                              words, request, value);
            }
            compared |= other.count > 0;
        }
    }
    return compared;
}

TEST(no_cure_for_the_fabric_asks_for_another_value_than_a_second_cure)
{
    random_trials(10000, 100, cures_agree);
}
