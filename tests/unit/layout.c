#include "step/layout.h"
#include "unit.h"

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

TEST(an_arbitrary_map_is_wrong_before_slurm_24_05)
{
    struct distribution distribution;
    const struct layout layout = layout_of_hosts(test_arena, words_of("a b a a"), &distribution);

    ck_assert(layout.nodes == 2 && layout.tasks == 4 && layout.tasks_on[0] == 3);
    assert_text(layout_process_map(test_arena, &layout, &distribution, 2311), "(vector,(0,4,1))");
    assert_text(layout_process_map(test_arena, &layout, &distribution, 2405),
                "(vector,(0,2,1),(0,1,2))");
}
