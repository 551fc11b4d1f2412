#include "random.h"

#include <stdlib.h>

#include "base/number.h"

/* A scenario takes one alternative from each. */
static const char *const aspects[] = {
    "none|pmi2|pmi2|pmix|pmix|pmix_v4|cray_shasta",
    "||asked|origin-unknown",
    "layout=1|layout=4|layout=2,2|layout=2,2|layout=3,1|layout=20,20",
    "|mlx5|mlx4=1G|roce|down|efa|hfi1=3|hfi1=4,2|hfi1=2 hfi1=2|hfi1=8 mlx5",
    "|mpich ofi|mpich ucx|mpich5 ucx ofi|mpich-pmix psm2|mvapich2 verbs|mvapich ofi|cray|hydra|"
    "unknown launcher|intel|intel|intel|intel old|ompi4=pml_ucx,btl_openib|"
    "ompi4=pml_cm,mtl_psm2,mtl_ofi,btl_ofi|ompi5=pml_cm,mtl_psm2,btl_ofi,pml_ucx",
    "|||||psm2-user|psm2-user opens-psm2|psm2-user opens-psm2|nccl|gasnet=SMP|"
    "gasnet=PSM mpi-spawner pmi-spawner|gasnet=IBV mpi-spawner ssh-spawner|gasnet=OFI pmi-spawner",
    "|||soft=8M|soft=8M explicit|hard=64K|hard=8M soft=64K|hard=64K raisable|hard=1G ram=64G",
    "|has-pmi1|has-pmi2|has-pmi1 has-pmi2 has-pmix",
    "|loads-pmix|loads-pmix plain-libpmix",
    "||names-pmi1 I_MPI_PMI_LIBRARY=/pmi1.so|names-pmi2 I_MPI_PMI_LIBRARY=/pmi2.so|"
    "names-pmix I_MPI_PMI_LIBRARY=/pmix.so|names-missing I_MPI_PMI_LIBRARY=/none.so",
    "|||I_MPI_PMI=pmi1|I_MPI_PMI=pmi2",
    "|||I_MPI_FABRICS=shm:dapl I_MPI_FALLBACK=0|I_MPI_FABRICS=shm:ofi",
    "|||FI_PROVIDER=psm2|FI_PROVIDER=verbs|FI_PROVIDER=tcp",
    "|||UCX_TLS=rc,sm|UCX_TLS=tcp|UCX_NET_DEVICES=mlx5_0:1",
    "||||OMPI_MCA_btl=^tcp|OMPI_MCA_btl=ofi|OMPI_MCA_btl=self,ofi|OMPI_MCA_pml=ob1|OMPI_MCA_pml="
    "ucx",
    "|||PSM2_MULTI_EP=1|PSM2_MULTI_EP=0|PSM2_MULTI_EP=true|PSM2_MULTIRAIL=1|PSM2_SHAREDCONTEXTS=0",
    "||GASNET_SPAWN_CONTROL=ssh|GASNET_SPAWN_CONTROL=pmi|GASNET_OFI_SPAWNER=mpi",
    "||reads-version MPIR_CVAR_PMI_VERSION=2|reads-version MPIR_CVAR_PMI_VERSION=x "
    "MPICH_PMI_VERSION=2",
    "||||||||doubt|old-psm2|ucx-without-verbs|env-i|prolog|root|types=pmix|no-dat-conf|"
    "overrides=PSM2_MULTI_EP,I_MPI_PMI_LIBRARY",
    "SLURM_STEP_ID=1 PMIX_RANK=0",
};

/* SplitMix64. */
size_t random_below(uint64_t *state, size_t bound)
{
    uint64_t bits = *state += UINT64_C(0x9e3779b97f4a7c15);

    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return (size_t)((bits ^ bits >> 31) % bound);
}

const char *random_choice(uint64_t *state, const char *alternatives)
{
    size_t count = 1;

    for (const char *at = alternatives; *at; at++)
        count += *at == '|';
    for (size_t skip = random_below(state, count); skip > 0; skip--)
        alternatives += strcspn(alternatives, "|") + 1;
    return text_slice(test_arena, alternatives, strcspn(alternatives, "|"));
}

const char *random_scenario(uint64_t *state)
{
    struct text words = {.arena = test_arena};

    for (size_t i = 0; i < COUNT_OF(aspects); i++) {
        const char *choice = random_choice(state, aspects[i]);
        if (*choice)
            text_addf(&words, "%s ", choice);
    }
    return text_string(&words);
}

struct trials {
    bool (*trial)(uint64_t *state);
    uint64_t state;
    size_t meaningful;
};

static void run_trial(struct arena *arena, void *context)
{
    struct trials *trials = context;
    struct arena *outer = test_arena;

    test_arena = arena;
    trials->meaningful += trials->trial(&trials->state);
    test_arena = outer;
}

void random_trials(size_t count, size_t least, bool (*trial)(uint64_t *state))
{
    struct trials trials = {trial, number_or(getenv("UNIT_SEED"), 1)};

    for (size_t i = 0; i < count; i++)
        ck_assert(arena_run(run_trial, &trials));
    ck_assert_uint_ge(trials.meaningful, least);
}
