#include "slurm/step.h"
#include "base/number.h"
#include "slurm/backoff.h"
#include "unit.h"

/* The variables are both Slurm's and srun's. */
static struct step describe(const char *variables)
{
    struct step step = {
        .argv = words_of("a"), .env = words_of(variables), .memlock = {true, MIB, GIB}};

    step_describe(test_arena, &step, step.env);
    return step;
}

#define SRUN_LINE "SLURM_HPCCHECK_COMMAND=4:srun"

static const struct {
    const char *variables;
    enum pmi_type pmi;
    enum tri asked_for_none;
} types[] = {
    {"", PMI_NONE, TRI_UNKNOWN},
    {SRUN_LINE "1:a", PMI_NONE, TRI_UNKNOWN},
    {SRUN_LINE "1:a SLURM_HPCCHECK_MPI=", PMI_NONE, TRI_NO},
    {SRUN_LINE "1:a SLURM_HPCCHECK_MPI=none", PMI_NONE, TRI_YES},
    {SRUN_LINE "1:a SLURM_HPCCHECK_MPI=none SLURM_HPCCHECK_STEP=4294967290", PMI_NONE, TRI_NO},
    {SRUN_LINE "1:a SLURM_HPCCHECK_MPI=none SLURM_HPCCHECK_STEP=-6", PMI_NONE, TRI_NO},
    {SRUN_LINE "13:--mpi=openmpi1:a SLURM_MPI_TYPE=openmpi", PMI_NONE, TRI_YES},
    {"SLURM_MPI_TYPE=pmix_v5", PMI_PMIX, TRI_NO},
    {"SLURM_MPI_TYPE=cray_shasta", PMI_OTHER, TRI_NO},
};

TEST_ROWS(the_type_and_who_chose_it_are_read, types)
{
    const struct step step = describe(row->variables);

    ck_assert_int_eq(step.pmi, row->pmi);
    ck_assert_int_eq(step_asked_for_none(&step), row->asked_for_none);
}

static const struct {
    const char *value;
    uint64_t soft;
    bool explicit;
} propagations[] = {
    {"65536", 64 * KIB},
    {"U65536", 64 * KIB, true},
    {"18446744073709551615", GIB},
    {"U1073741825", MIB},
    {"64K", MIB},
    {"", MIB},
};

TEST_ROWS(the_soft_limit_is_the_one_that_slurm_will_set, propagations)
{
    const struct step step =
        describe(text_format(test_arena, "SLURM_RLIMIT_MEMLOCK=%s", row->value));

    ck_assert_uint_eq(step.memlock.soft, row->soft);
    ck_assert(step.memlock.explicit == row->explicit);
}

TEST(a_container_is_seen_in_an_option_or_a_variable)
{
    ck_assert(describe(SRUN_LINE "19:--container-image=x1:a").container);
    ck_assert(describe("_SLURM_SPANK_OPTION_pyxis_container_image=x").container);
    ck_assert(!describe("_SLURM_SPANK_OPTION_hpccheck_hpccheck=x_image=").container);
    ck_assert(!describe(SRUN_LINE "1:b9:--image=x1::1:a SLURM_CONTAINER=").container);
}

TEST(a_type_that_a_batch_script_exports_is_the_users_own)
{
    ck_assert_int_eq(step_origin_of_variable("pmi2", NULL), ORIGIN_VARIABLE);
    ck_assert_int_eq(step_origin_of_variable("pmi2", "-5"), ORIGIN_VARIABLE);
    ck_assert_int_eq(step_origin_of_variable("pmi2", "0"), ORIGIN_OUTER_STEP);
}

static const struct {
    unsigned release;
    uint32_t nodes;
    const char *variables;
    bool cancels;
} refusals[] = {
    {2511, 2, "SLURM_JOB_ID_HET_GROUP_1=8", true},
    {2505, 2, "SLURM_JOB_ID_HET_GROUP_1=8"},
    {2511, 1, "SLURM_JOB_ID_HET_GROUP_1=8"},
    {2511, 2, "SLURM_HET_SIZE=2"},
};

TEST_ROWS(a_refusal_cancels_only_a_heterogeneous_job_on_a_recent_slurm, refusals)
{
    const struct step step = {
        .release = row->release, .nodes = row->nodes, .env = words_of(row->variables)};

    ck_assert(step_refusal_cancels_job(&step) == row->cancels);
}

static const uint32_t step_sizes[] = {2, 3, 16, 64, 1000, 10000};

/* The bounds that docs/refusal.md gives. */
TEST_ROWS(later_nodes_wait_for_the_first_and_few_have_their_turn_together, step_sizes)
{
    const uint32_t earliest = backoff_launch_ms(*row) + 1000;
    uint32_t within_a_second = 0;

    ck_assert_uint_eq(backoff_ms(0, *row), 0);
    for (uint32_t node = 1; node < *row; node++) {
        const uint32_t backoff = backoff_ms(node, *row);
        ck_assert(backoff >= earliest && backoff <= 16000);
        within_a_second += backoff < earliest + 1000;
    }
    ck_assert(within_a_second >= 1 && within_a_second <= 6);
}

TEST(the_backoff_is_bounded_whatever_the_counts)
{
    ck_assert_uint_le(backoff_ms(1, UINT32_MAX), 40000);
    ck_assert_uint_le(backoff_ms(UINT32_MAX, 0), 40000);
    ck_assert_uint_ge(backoff_ms(1, 0), 1000);
}
