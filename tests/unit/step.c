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

static const uint32_t step_sizes[] = {2, 3, 8, 9, 1000, 5000};

TEST_ROWS(of_any_run_of_neighbours_exactly_one_has_the_shortest_backoff, step_sizes)
{
    uint32_t *delays = arena_array(test_arena, *row, sizeof *delays);

    ck_assert_uint_eq(backoff_ms(0, *row), 0);
    for (uint32_t node = 1; node < *row; node++) {
        delays[node] = backoff_ms(node, *row);
        ck_assert(delays[node] >= BACKOFF_MIN_MS && delays[node] <= BACKOFF_MAX_MS);
    }
    for (uint32_t first = 0; first < *row; first++) {
        uint32_t earliest = delays[first];
        for (uint32_t last = first + 1; last < *row; last++) {
            if (delays[last] == earliest)
                ck_abort_msg("a tie among nodes %u to %u", first, last);
            earliest = delays[last] < earliest ? delays[last] : earliest;
        }
    }
}

TEST(the_backoff_is_bounded_whatever_the_counts)
{
    ck_assert_uint_le(backoff_ms(1, UINT32_MAX), BACKOFF_MAX_MS);
    ck_assert_uint_le(backoff_ms(UINT32_MAX, 0), BACKOFF_MAX_MS);
    ck_assert_uint_ge(backoff_ms(1, 0), BACKOFF_MIN_MS);
}
