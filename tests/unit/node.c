/* Reading adapters, from trees that stand in for sysfs. */
#include "node/node.h"
#include "base/number.h"
#include "unit.h"

static void put_adapter(const char *name, const char *attribute, const char *value)
{
    put_file(text_format(test_arena, "sys/class/infiniband/%s/%s", name, attribute), value);
}

static struct node *read_node(bool stop_at_active)
{
    struct node *node = node_new(test_arena, ".");

    node_read_adapters(test_arena, node, stop_at_active);
    return node;
}

static const struct {
    const char *adapter;
    unsigned page;
    /* log_num_mtt or num_mtt, and log_mtts_per_seg; NULL if absent. */
    const char *segments;
    const char *per_segment;
    uint64_t bytes;
} tables[] = {
    {"mlx4_0", 4096, "20\n", "3\n", 32 * GIB},
    {"mlx4_0", 65536, "20", "3", 512 * GIB},
    {"mlx4_0", 4096, "20", "0", 4 * GIB},
    {"mlx4_0", 4096, NULL, "3", 0},
    {"mlx4_0", 4096, "0", "3", 0},
    {"mlx4_0", 4096, "20", NULL, 0},
    {"mlx4_0", 4096, "-1", "3", 0},
    {"mlx4_0", 4096, "49", "3", UNLIMITED},
    {"mlx4_0", 4096, "64", "99", UNLIMITED},
    {"mthca0", 4096, "1048576", "3", 32 * GIB},
    {"mthca0", 4096, "1048576", "0", 0},
    {"mlx5_0", 4096, "20", "3", 0},
};

TEST_ROWS(the_mtt_is_computed_or_unknown, tables)
{
    const bool mthca = text_starts(row->adapter, "mthca");
    const char *directory =
        mthca ? "sys/module/ib_mthca/parameters" : "sys/module/mlx4_core/parameters";

    put_file(NODE_RECORD, text_format(test_arena, "page_size=%u\n", row->page));
    put_adapter(row->adapter, "ports/1/state", "4: ACTIVE\n");
    if (row->segments)
        put_file(text_format(test_arena, "%s/%snum_mtt", directory, mthca ? "" : "log_"),
                 row->segments);
    if (row->per_segment)
        put_file(text_format(test_arena, "%s/log_mtts_per_seg", directory), row->per_segment);
    ck_assert_uint_eq(read_node(false)->adapters[0].mtt.bytes, row->bytes);
}

TEST(what_was_not_read_is_not_called_absent)
{
    ck_assert(read_node(false)->adapters_complete);
    put_adapter("mlx5_0", "ports/1/state", "1: DOWN\n");
    ck_assert(read_node(true)->adapters_complete && !node_active(read_node(true)));
    put_adapter("mlx5_0", "ports/2/state", "4: ACTIVE\n");
    ck_assert(read_node(false)->adapters_complete && !read_node(true)->adapters_complete);
    put_adapter("mlx5_0", "ports/2/state", "");
    ck_assert(!read_node(false)->adapters_complete);
}

TEST(a_renamed_adapter_is_known_by_its_driver)
{
    put_adapter("opap1s0", "device/uevent", "PCI_ID=8086:24F0\nDRIVER=hfi1\n");
    put_adapter("opap1s0", "ports/1/state", "4: ACTIVE\n");
    put_adapter("opap1s0", "ports/1/lid", "0x1f\n");
    put_adapter("opap1s0", "nctxts", "28\n");

    const struct adapter *adapter = node_active_of(read_node(false), ADAPTER_HFI1);
    ck_assert(adapter && adapter->has_lid && adapter->infiniband);
    ck_assert(adapter->contexts == 28 && adapter->free_contexts == 28);
}
