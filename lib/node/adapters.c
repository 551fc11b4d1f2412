#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/env.h"
#include "base/file.h"
#include "base/number.h"
#include "node/node.h"

#define ADAPTERS "sys/class/infiniband"
#define INTEL_PCI_VENDOR "0x8086"

static const struct {
    const char *driver;
    /* The kernel's own name for such an adapter, before udev or an admin changes it. */
    const char *name_prefix;
    enum adapter_kind kind;
} drivers[] = {
    {"ib_mthca", "mthca", ADAPTER_MTHCA}, {"mlx4_core", "mlx4_", ADAPTER_MLX4},
    {"mlx5_core", "mlx5_", ADAPTER_MLX5}, {"hfi1", "hfi1_", ADAPTER_HFI1},
    {"efa", "efa_", ADAPTER_UNEXAMINED},
};

static const char *find_driver(struct arena *arena, const struct node *node, const char *name)
{
    const struct strings event = strings_split(
        arena, node_attribute(arena, node, ADAPTERS "/%s/device/uevent", name), "\r\n");

    if (env_value(event, "DRIVER"))
        return env_value(event, "DRIVER");

    const char *linked =
        file_link(arena, path_from(arena, node->root,
                                   text_format(arena, ADAPTERS "/%s/device/driver", name)));
    if (linked)
        return path_base(linked);
    /* Soft-RoCE has no device, but names its network interface here. */
    if (node_attribute(arena, node, ADAPTERS "/%s/parent", name))
        return "rdma_rxe";
    for (size_t i = 0; i < COUNT_OF(drivers); i++)
        if (text_starts(name, drivers[i].name_prefix))
            return drivers[i].driver;
    return NULL;
}

/* Returns false if something could not be read. */
static bool read_ports(struct arena *arena, const struct node *node, struct adapter *adapter)
{
    const char *ports = text_format(arena, ADAPTERS "/%s/ports", adapter->name);
    struct strings numbers;
    bool complete = file_list(arena, path_from(arena, node->root, ports), &numbers);

    adapter->ports = arena_array(arena, numbers.count, sizeof *adapter->ports);
    adapter->port_count = numbers.count;
    for (size_t i = 0; i < numbers.count; i++) {
        struct port *port = &adapter->ports[i];
        /* "4: ACTIVE" */
        const char *state = node_attribute(arena, node, "%s/%s/state", ports, numbers.items[i]);
        const char *colon = state ? strchr(state, ':') : NULL;
        port->number = numbers.items[i];
        port->state = colon ? text_trim(arena, colon + 1) : NULL;
        port->active = text_is(port->state, "ACTIVE");
        port->link_layer = node_attribute(arena, node, "%s/%s/link_layer", ports, port->number);
        complete &= port->state != NULL;
        adapter->active |= port->active;
        adapter->infiniband |= port->active && (adapter_is_omnipath(adapter) ||
                                                text_is(port->link_layer, "InfiniBand"));
        if (port->active && adapter->kind == ADAPTER_HFI1) {
            const char *lid = node_attribute(arena, node, "%s/%s/lid", ports, port->number);
            adapter->has_lid |= !lid || strtoul(lid, NULL, 0) != 0;
        }
    }
    return complete;
}

static uint64_t module_parameter(struct arena *arena, const struct node *node, const char *module,
                                 const char *name, uint64_t otherwise)
{
    return number_or(node_attribute(arena, node, "sys/module/%s/parameters/%s", module, name),
                     otherwise);
}

/* Upstream mlx4 enlarges the table to twice the RAM in mlx4_make_profile(), whatever it is given,
 * and sysfs does not show that. So the parameter counts only for OFED 1.5 and MLNX_OFED 3, whose
 * source lacks that step. docs/limits.md has the sources. */
static bool takes_table_as_given(const char *version)
{
    return text_starts(version, "1.0") || text_starts(version, "3.");
}

/* Upstream mlx4 has no log_num_mtt, and 0 asks the driver to size the table: both are unknown. */
static struct mtt read_mtt(struct arena *arena, const struct node *node, enum adapter_kind kind)
{
    struct mtt mtt = {.module = kind == ADAPTER_MLX4 ? "mlx4_core" : "ib_mthca"};

    mtt.log_per_segment = module_parameter(arena, node, mtt.module, "log_mtts_per_seg", UNLIMITED);
    if (kind == ADAPTER_MLX4) {
        const uint64_t log = module_parameter(arena, node, mtt.module, "log_num_mtt", 0);
        const char *version = node_attribute(arena, node, "sys/module/mlx4_core/version");
        mtt.is_unsure = !version;
        if (log > 0 && (!version || takes_table_as_given(version)))
            mtt.segments = number_power_of_two(log);
    } else if (mtt.log_per_segment > 0) {
        mtt.segments = module_parameter(arena, node, mtt.module, "num_mtt", 0);
    }
    if (mtt.log_per_segment != UNLIMITED)
        mtt.bytes = number_times(
            number_times(mtt.segments, number_power_of_two(mtt.log_per_segment)), node->page_size);
    return mtt;
}

static void read_contexts(struct arena *arena, const struct node *node, struct adapter *adapter)
{
    const char *name = adapter->name;
    uint32_t earlier = 0;

    for (const struct adapter *other = node->adapters; other < adapter; other++)
        earlier += other->kind == ADAPTER_HFI1;
    adapter->unit =
        number32_or(text_starts(name, "hfi1_") ? name + strlen("hfi1_") : NULL, earlier);
    adapter->contexts = number32_or(node_attribute(arena, node, ADAPTERS "/%s/nctxts", name), 0);
    adapter->free_contexts = number32_or(
        node_attribute(arena, node, ADAPTERS "/%s/nfreectxts", name), adapter->contexts);
}

static enum adapter_kind kind_of(struct arena *arena, const struct node *node,
                                 const struct adapter *adapter)
{
    enum adapter_kind kind = ADAPTER_OTHER;

    for (size_t i = 0; i < COUNT_OF(drivers); i++)
        if (text_is(adapter->driver, drivers[i].driver))
            kind = drivers[i].kind;

    const char *vendor =
        kind == ADAPTER_HFI1
            ? node_attribute(arena, node, ADAPTERS "/%s/device/vendor", adapter->name)
            : NULL;
    return vendor && !text_is(vendor, INTEL_PCI_VENDOR) ? ADAPTER_LATER_OMNIPATH : kind;
}

void node_read_adapters(struct arena *arena, struct node *node, bool stop_at_active)
{
    struct strings names;
    struct strings slingshot = {0};

    node->adapters_complete =
        file_list(arena, path_from(arena, node->root, ADAPTERS), &names) || errno == ENOENT;
    node->adapters_complete &=
        file_list(arena, path_from(arena, node->root, "sys/class/cxi"), &slingshot) ||
        errno == ENOENT;
    node->adapters = arena_array(arena, names.count + slingshot.count, sizeof *node->adapters);
    node->adapter_count = 0;
    for (size_t i = 0; i < names.count; i++) {
        struct adapter *adapter = &node->adapters[node->adapter_count++];
        adapter->name = names.items[i];
        adapter->class = "infiniband";
        adapter->driver = find_driver(arena, node, adapter->name);
        adapter->kind = kind_of(arena, node, adapter);
        node->adapters_complete &= read_ports(arena, node, adapter);
        if (stop_at_active && adapter->active) {
            node->adapters_complete = false;
            return;
        }
        if (adapter->kind == ADAPTER_MLX4 || adapter->kind == ADAPTER_MTHCA)
            adapter->mtt = read_mtt(arena, node, adapter->kind);
        if (adapter->kind == ADAPTER_HFI1)
            read_contexts(arena, node, adapter);
    }
    /* These are no verbs devices, and are taken to be up. */
    for (size_t i = 0; i < slingshot.count; i++)
        node->adapters[node->adapter_count++] = (struct adapter){
            slingshot.items[i], "cxi", ADAPTER_UNEXAMINED, .active = true, .class = "cxi"};
}
