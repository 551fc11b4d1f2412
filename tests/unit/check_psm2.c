#include "scenario.h"

#define OPEN_MPI "ompi4=pml_cm,mtl_psm2 "
#define WITH_OB1 "ompi4=pml_cm,pml_ob1,mtl_psm2 "
#define OWN "psm2-user opens-psm2 "

static const struct verdict multi_ep[] = {
    {OWN "hfi1=4", FIXES, "set PSM2_MULTI_EP=1;"},
    {OWN "hfi1", FIXES, "set PSM2_MULTI_EP=1;"},
    {OWN "hfi1=4 PSM2_MULTI_EP=true", FIXES, "reads PSM2_MULTI_EP=true as no"},
    {OWN "hfi1=4 intel FI_PROVIDER=tcp", FIXES, "[quiet] set PSM2_MULTI_EP=1;"},
    {OWN "hfi1=4 intel", FIXES, "[loud] set PSM2_MULTI_EP=1;"},
    {OWN "hfi1=8 ompi4=pml_cm,mtl_psm2,btl_ofi", FIXES, "[quiet] set PSM2_MULTI_EP=1;"},
    {OWN "hfi1=1 layout=2 intel", FIXES, "set PSM2_MULTI_EP=1;"},
    {OWN WITH_OB1 "hfi1=1 layout=2", FIXES, "set PSM2_MULTI_EP=1; set OMPI_MCA_pml=ob1;"},
    {OWN WITH_OB1 "hfi1=1 layout=2 OMPI_MCA_pml=cm", REFUSES, "EP=1 OMPI_MCA_pml=ob1"},
    {"psm2-user hfi1=1 layout=2 " WITH_OB1, WARNS, "cannot connect"},
    {OWN "hfi1=4 layout=2 PSM2_DEVICES=self,shm,hfi", FIXES, "set PSM2_MULTI_EP=1;"},
    {OWN "hfi1=4 mpich ofi FI_PROVIDER=psm2 PSM2_MULTI_EP=", FIXES, "set PSM2_MULTI_EP=1;"},
    {"hfi1=4 gasnet=OFI mpi-spawner intel FI_PROVIDER=psm2,tcp", FIXES, "GASNet another"},
    {"hfi1=4 gasnet=OFI mpi-spawner intel FI_PROVIDER=^psm2", SILENT},
    {"hfi1=4 gasnet=OFI mpi-spawner", SILENT},
    {OWN "hfi1=3", REFUSES, "need 4 contexts; have 3"},
    {OWN "hfi1=4 PSM2_MULTI_EP=0", REFUSES, "you set PSM2_MULTI_EP=0"},
    {OWN "hfi1=4 old-psm2 PSM2_MULTI_EP=1", REFUSES, "too old"},
    {"psm2-user hfi1=3", WARNS, "only a library"},
    {OWN "hfi1=4 PSM2_MULTI_EP=1", SILENT},
    {OWN "hfi1=4 PSM2_MULTI_EP=Yes", SILENT},
    {OWN "hfi1=4 OMPI_MCA_pml=ob1", SILENT},
    {OWN "hfi1=4 mpich ofi FI_PROVIDER=psm2", SILENT},
    {OWN "mlx5", SILENT},
    {"hfi1=4", SILENT},
    {"hfi1=4 gasnet=PSM mpi-spawner", SILENT},
};
TEST_VERDICTS(psm2_multi_ep, CHECK_PSM2_MULTI_EP, OPEN_MPI, multi_ep)

static const struct verdict contexts[] = {
    {"hfi1=2 local=16", SILENT},
    {"hfi1=2 local=17", REFUSES, "8 to a context, need 3 contexts; have 2"},
    {"hfi1=2 local=17 cores=32", REFUSES, "the node has 32 cores"},
    {"hfi1=2 local=4294967295", REFUSES, "need 536870912 contexts"},
    {"hfi1=2 local=17 doubt", WARNS, "only a library"},
    {"hfi1=2 local=5 PSM2_RANKS_PER_CONTEXT=2", REFUSES, "--ntasks-per-node=4 "},
    {"hfi1=2 local=17 PSM2_RANKS_PER_CONTEXT=99", REFUSES, "--ntasks-per-node=16 "},
    {"hfi1=8 local=9 PSM2_MAX_CONTEXTS_PER_JOB=1", REFUSES, "PER_JOB allows 1"},
    {"hfi1=2 PSM2_SHAREDCONTEXTS=0", SILENT},
    {"hfi1=2 local=3 PSM2_SHAREDCONTEXTS=0", REFUSES, "SHAREDCONTEXTS turns sharing off"},
    {"hfi1=2 local=3 PSM2_SHAREDCONTEXTS=No", REFUSES, "SHAREDCONTEXTS turns sharing off"},
    {"hfi1=2 local=3 PSM2_SHAREDCONTEXTS=true", SILENT},
    {"hfi1=2 local=3 PSM2_SHAREDCONTEXTS=on", SILENT},
    {"hfi1=2 local=3 PSM2_RANKS_PER_CONTEXT=1x", SILENT},
    {"hfi1=10 local=80 PSM2_MAX_CONTEXTS_PER_JOB=010", SILENT},
    {"hfi1=16 local=81 PSM2_MAX_CONTEXTS_PER_JOB=a", REFUSES, "PER_JOB allows 10"},
    {"hfi1=2 local=17 none asked", WARNS, "separate tasks need not"},
    {"hfi1=3 gasnet=PSM mpi-spawner PSM2_MULTI_EP=1", REFUSES, "need 4 contexts"},
    /* gasnet-spawner says it. */
    {"hfi1=3 gasnet=PSM mpi-spawner", SILENT},
    {"hfi1=2 local=3 PSM2_MULTI_EP=1", REFUSES, "multi-endpoint turns sharing off"},
    {OWN "hfi1=4 PSM2_MULTI_EP=1", SILENT},
    {OWN "hfi1=3 PSM2_MULTI_EP=1", REFUSES, "2 endpoints x 1 rail need 4"},
    {OWN "hfi1=1 PSM2_MULTI_EP=1", REFUSES, "raise hfi1's num_user_contexts"},
    /* psm2-multi-ep says it. */
    {OWN "hfi1=3", SILENT},
    {"hfi1=2 hfi1=2 local=4 PSM2_MULTI_EP=1", SILENT},
    {"hfi1=2 hfi1=2 local=4 PSM2_MULTI_EP=1 HFI_UNIT=1", REFUSES, "have 2"},
    {"hfi1=2 hfi1=2 local=3 PSM2_MULTI_EP=1 PSM2_MULTIRAIL=1", REFUSES,
     "2 rails need 6 contexts; have 4"},
    {"hfi1=2 hfi1=2 local=2 PSM2_MULTI_EP=1 PSM2_MULTIRAIL=1", SILENT},
    {"hfi1=2 hfi1=2 local=3 PSM2_MULTI_EP=1 PSM2_MULTIRAIL=2", SILENT},
    {"hfi1=2 hfi1=2 local=3 PSM2_MULTI_EP=1 PSM2_MULTIRAIL=1 PSM2_MULTIRAIL_MAP=0:1", SILENT},
    {"hfi1=2 hfi1=2 local=3 PSM2_MULTI_EP=1 PSM2_MULTIRAIL=1 PSM2_MULTIRAIL_MAP=0:1,", SILENT},
    {"hfi1=2 hfi1=2 local=3 PSM2_MULTI_EP=1 PSM2_MULTIRAIL=1 PSM2_MULTIRAIL_MAP=0,1", SILENT},
    {"hfi1=2 hfi1=2 local=3 PSM2_MULTI_EP=1 PSM2_MULTIRAIL=1 PSM2_MULTIRAIL_MAP=0:1,1:1", REFUSES,
     "2 rails"},
    {"hfi1=4,1 PSM2_MULTI_EP=1", WARNS, "only 1 are free now"},
    {"hfi1=3 ompi4=pml_cm,mtl_psm2,btl_ofi", FIXES, "set OMPI_MCA_btl=^ofi;"},
    {"hfi1=3 ompi4=pml_cm,mtl_psm2,btl_ofi OMPI_MCA_btl=^tcp", FIXES, "=^tcp,ofi;"},
    {"hfi1=3 ompi4=pml_cm,mtl_psm2,btl_ofi OMPI_MCA_btl=self,ofi,sm", FIXES, "=self,sm;"},
    {"hfi1=4 ompi4=pml_cm,mtl_psm2,btl_ofi", SILENT},
    {OWN "linked-only hfi1=2 local=3", WARNS, "sharing needs MPI_LOCALRANKID"},
    {"hfi1=2 layout=17", SILENT},
    {"hfi1=2 local=17 PSM2_DEVICES=self,shm", SILENT},
    {"hfi1=2 local=17 adapters-unknown", SILENT},
    {"hfi1=2 hfi1 local=17", SILENT},
};
TEST_VERDICTS(psm2_contexts, CHECK_PSM2_CONTEXTS, OPEN_MPI, contexts)

static const struct verdict key[] = {
    {"hfi1", FIXES, "transports=0000000700000001-000003e800000007;"},
    {"hfi1 OMPI_MCA_orte_precondition_transports=1-2", SILENT},
    {"hfi1 " OPEN_MPI, SILENT},
    {"hfi1 pmi2", SILENT},
    {"mlx5", SILENT},
};
TEST_VERDICTS(psm2_transport_key, CHECK_PSM2_TRANSPORT_KEY, "ompi5=pml_cm,mtl_psm2", key)

static const struct verdict verbs[] = {
    {"mpich ucx", WARNS, "UCX uses verbs"},
    {"gasnet=IBV layout=2", WARNS, "ofi conduit"},
    {"ompi4=btl_openib OMPI_MCA_btl=openib,self", WARNS, "OMPI_MCA_mtl=psm2"},
    {OPEN_MPI, SILENT},
    {"mpich ucx mlx5", SILENT},
    {"mpich ucx layout=2", SILENT},
    {"mpich ucx adapters-unknown", SILENT},
};
TEST_VERDICTS(verbs_on_omnipath, CHECK_VERBS_ON_OMNIPATH, "hfi1", verbs)

#define SMP_EX "gasnet=SMP conduit-variable mpi-spawner pmi-spawner ompi4 "
#define PSM "gasnet=PSM mpi-spawner pmi-spawner hfi1 " OPEN_MPI
#define OFI PSM "gasnet=OFI conduit-variable "

static const struct verdict spawner[] = {
    {"gasnet=SMP", REFUSES, "GASNET_PSHM_NODES=4"},
    {"gasnet=SMP none asked", SILENT},
    {"gasnet=SMP none origin-unknown", WARNS, "did not tell"},
    {"gasnet=SMP farm-sign", WARNS, "separate runs"},
    {"gasnet=SMP farm-sign pmi2 asked", REFUSES, "-N1 -n1 -c4"},
    {"gasnet=SMP mpich", SILENT},
    {SMP_EX, REFUSES, "forks its own"},
    {SMP_EX "shares-mpi", SILENT},
    {SMP_EX "static-mpi", SILENT},
    {SMP_EX "layout=4 GASNET_SMP_SPAWNER=MPI", SILENT},
    {SMP_EX "layout=4 smp-spawner-default", SILENT},
    {SMP_EX "smp-spawner-default GASNET_SMP_SPAWNER=fork", REFUSES, "forks its own"},
    {SMP_EX "layout=4 smp-spawner-default GASNET_SPAWN_CONTROL=fork", FIXES, "CONTROL=mpi;"},
    {SMP_EX "GASNET_SMP_SPAWNER=mpi", REFUSES, "runs on one node"},
    {SMP_EX "GASNET_SMP_SPAWNER=mpi none asked", SILENT},
    {"gasnet=SMP gasnet-doubt", WARNS, "in doubt"},
    {"gasnet=SMP layout=1", SILENT},
    {"gasnet=UDP", REFUSES, "GASNET_SPAWNFN=C"},
    {"gasnet=UDP layout=1 GASNET_SPAWNFN=L", SILENT},
    {"gasnet=UDP layout=1 SSH_SERVERS=n1", SILENT},
    {"gasnet=UDP layout=1 udp-command", SILENT},
    {"gasnet=UDP GASNET_SPAWNFN=L none asked", SILENT},
    {"gasnet=UDP none asked", REFUSES, "GASNET_SPAWNFN=L"},
    {"gasnet=UDP AMUDP_WORKER_ARGS=x", SILENT},
    {"gasnet=IBV ssh-spawner", REFUSES, "only the ssh spawner"},
    {"gasnet=IBV pmi-spawner pmi2 GASNET_SPAWN_CONTROL=ssh", FIXES,
     "set GASNET_SPAWN_CONTROL=pmi;"},
    {"gasnet=OFI conduit-variable mpi-spawner ompi4 GASNET_OFI_SPAWNER=pmi", FIXES,
     "set GASNET_OFI_SPAWNER=mpi;"},
    {"gasnet=IBV pmi-spawner GASNET_SPAWN_CONTROL=x", REFUSES, "add --mpi=pmi2"},
    {"gasnet=PSM mpi-spawner hfi1 " OPEN_MPI, REFUSES, "export OMPI_MCA_pml=ob1"},
    {"gasnet=PSM mpi-spawner pmi-spawner hfi1 " OPEN_MPI, REFUSES, "GASNET_SPAWN_CONTROL=pmi"},
    {"gasnet=PSM mpi-spawner hfi1 OMPI_MCA_pml=ob1 " OPEN_MPI, SILENT},
    {PSM "shares-mpi", REFUSES, "export OMPI_MCA_pml=ob1, and add --mpi=pmix"},
    {PSM "types=none,pmix", REFUSES, "export OMPI_MCA_pml=ob1, and add --mpi=pmix"},
    {PSM "none asked", REFUSES, "export OMPI_MCA_pml=ob1 [step]"},
    {PSM "farm-sign", REFUSES, "export OMPI_MCA_pml=ob1, and add --mpi=none"},
    {PSM "PSM2_MULTI_EP=1 layout=2", REFUSES, "one node hangs"},
    {PSM "PSM2_MULTI_EP=1 old-psm2", REFUSES, "only PSM2 endpoint"},
    {PSM "PSM2_MULTI_EP=1", SILENT},
    {PSM "ompi4=pml_cm,mtl_psm2,btl_ofi", SILENT},
    {PSM "shares-mpi GASNET_SPAWN_CONTROL=ssh", REFUSES, "CONTROL=mpi OMPI_MCA_pml=ob1,"},
    {OFI, WARNS, "another provider"},
    {OFI "FI_PROVIDER=psm2", REFUSES, "GASNET_OFI_SPAWNER=pmi"},
    {OFI "GASNET_OFI_SPAWNER=ssh", REFUSES, "GASNET_OFI_SPAWNER=pmi"},
    {OFI "FI_PROVIDER=tcp", SILENT},
    {OFI "other-provider", SILENT},
    {"gasnet=IBV mpi-spawner ompi4 GASNET_IBV_SPAWNER=ssh", SILENT},
    {"gasnet=IBV mpi-spawner ompi4 GASNET_SPAWN_CONTROL=ssh farm-sign", REFUSES,
     "CONTROL=mpi, and add --mpi=none"},
    {"gasnet=IBV mpi-spawner ssh-spawner ompi4", SILENT},
    {"gasnet=IBV GASNET_SPAWN_CONTROL=ssh", SILENT},
};
TEST_VERDICTS(gasnet_spawner, CHECK_GASNET_SPAWNER, "", spawner)

TEST(a_fix_of_the_btl_list_does_not_hide_busy_contexts)
{
    const struct findings found =
        scenario_check(scenario_new("hfi1=3,1 PSM2_MULTI_EP=1 ompi4=pml_cm,mtl_psm2,btl_ofi"));

    ck_assert_uint_eq(found.count, 2);
    ck_assert(found.items[0]->id == CHECK_PSM2_CONTEXTS && found.items[0]->proposed == ACTION_FIX);
    assert_has(found.items[1]->found, "only 1 are free now");
}
