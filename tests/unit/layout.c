#include "slurm/layout.h"
#include "base/number.h"
#include "random.h"

static const struct {
    const char *text;
    uint32_t nodes, tasks, fewest, most;
} layouts[] = {
    {"4(x2),1", 3, 9, 1, 4},
    {"64(x1048576)", LAYOUT_MAX_NODES, LAYOUT_MAX_TASKS, 64, 64},
    {"1(x1048577)"},
    {"67108864,1"},
    {"4294967297"},
    {"2(x9223372036854775808)"},
    {"0"},
    {"2(x0)"},
    {"2(x3"},
    {"2(x"},
    {"2,,1"},
    {"2 "},
    {"(x2)"},
    {""},
    {NULL},
};

TEST_ROWS(a_layout_is_read_whole_or_not_at_all, layouts)
{
    const struct layout layout = layout_parse(test_arena, row->text);

    ck_assert_uint_eq(layout.nodes, row->nodes);
    ck_assert_uint_eq(layout.tasks, row->tasks);
    ck_assert_uint_eq(layout_fewest(&layout), row->fewest);
    ck_assert_uint_eq(layout_most(&layout), row->most);
}

TEST(the_first_nodes_take_the_odd_tasks)
{
    const struct layout layout = layout_even(test_arena, 8, 3);

    ck_assert(layout.tasks_on[0] == 3 && layout.tasks_on[1] == 3 && layout.tasks_on[2] == 2);
    ck_assert(layout_even(test_arena, 2, 3).nodes == 0 && layout_even(test_arena, 2, 0).nodes == 0);
}

static const struct {
    const char *layout;
    struct distribution distribution;
    const char *map;
} maps[] = {
    {"4(x2),1", {DISTRIBUTION_BLOCK}, "(vector,(0,2,4),(2,1,1))"},
    {"2(x2)", {DISTRIBUTION_CYCLIC}, "(vector,(0,2,1),(0,2,1))"},
    {"3,1", {DISTRIBUTION_CYCLIC}, "(vector,(0,2,1),(0,1,1),(0,1,1))"},
    {"4,3", {DISTRIBUTION_PLANE, 2}, "(vector,(0,2,2),(0,1,2),(1,1,1))"},
};

TEST_ROWS(the_process_map_follows_the_distribution, maps)
{
    const struct layout layout = layout_parse(test_arena, row->layout);

    assert_text(layout_process_map(test_arena, &layout, &row->distribution, 2205), row->map);
}

/* Each rank's node, as an MPI reads it from the map. */
static const char *read_map(const char *map)
{
    struct text nodes = {.arena = test_arena};
    const struct strings numbers = strings_from(strings_split(test_arena, map, "(,)"), 1);

    ck_assert_uint_eq(numbers.count % 3, 0);
    for (size_t i = 0; i < numbers.count; i += 3) {
        const uint64_t first = number_or(numbers.items[i], 0);
        const uint64_t each = number_or(numbers.items[i + 2], 0);
        for (uint64_t rank = 0; rank < number_or(numbers.items[i + 1], 0) * each; rank++)
            text_addf(&nodes, " %ju", (uintmax_t)(first + rank / each));
    }
    return text_string(&nodes);
}

/* Each rank's node, from dealing them out `size` at a time. */
static const char *deal(const struct layout *layout, uint64_t size)
{
    struct text nodes = {.arena = test_arena};

    for (uint64_t dealt = 0; dealt < layout_most(layout); dealt += size)
        for (uint32_t node = 0; node < layout->nodes; node++)
            for (uint64_t i = dealt; i < number_min(dealt + size, layout->tasks_on[node]); i++)
                text_addf(&nodes, " %ju", (uintmax_t)node);
    return text_string(&nodes);
}

static bool map_places_every_rank(uint64_t *state)
{
    const struct distribution distribution = {
        (enum distribution_kind)random_below(state, DISTRIBUTION_ARBITRARY),
        (uint32_t)(1 + random_below(state, 4))};
    const uint64_t sizes[] = {[DISTRIBUTION_BLOCK] = UINT32_MAX,
                              [DISTRIBUTION_CYCLIC] = 1,
                              [DISTRIBUTION_PLANE] = distribution.plane_size};
    struct text counts = {.arena = test_arena};

    for (size_t groups = 1 + random_below(state, 6); groups > 0; groups--)
        text_addf(&counts, "%zu(x%zu),", 1 + random_below(state, 12), 1 + random_below(state, 4));

    const struct layout layout = layout_parse(test_arena, text_string(&counts));
    assert_text(read_map(layout_process_map(test_arena, &layout, &distribution, 2205)),
                deal(&layout, sizes[distribution.kind]));
    return layout.nodes > 1;
}

TEST(the_process_map_places_every_rank)
{
    random_trials(500, 400, map_places_every_rank);
}

TEST(an_arbitrary_map_is_wrong_before_slurm_24_05)
{
    struct distribution distribution;
    const struct layout layout = layout_of_hosts(test_arena, words_of("a b a a"), &distribution);

    ck_assert(layout.nodes == 2 && layout.tasks == 4 && layout.tasks_on[0] == 3);
    assert_text(layout_process_map(test_arena, &layout, &distribution, 2311), "(vector,(0,4,1))");
    assert_text(layout_process_map(test_arena, &layout, &distribution, 2405),
                "(vector,(0,2,1),(0,1,2))");
}
