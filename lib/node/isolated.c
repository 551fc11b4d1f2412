#include "node/isolated.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <net/route.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "node/node.h"

#define LINK_LOCAL_NETWORK UINT32_C(0xa9fe0000)
#define FIRST_16_BITS UINT32_C(0xffff0000)

/* Of /proc/net/route. */
enum column {
    COLUMN_INTERFACE,
    COLUMN_DESTINATION,
    COLUMN_GATEWAY,
    COLUMN_FLAGS,
    COLUMNS_USED,
};

static bool is_usable(const struct ifaddrs *entry)
{
    return entry->ifa_addr && entry->ifa_addr->sa_family == AF_INET &&
           (entry->ifa_flags & (IFF_UP | IFF_LOOPBACK)) == IFF_UP;
}

static struct in_addr address_of(const struct ifaddrs *entry)
{
    return ((const struct sockaddr_in *)(const void *)entry->ifa_addr)->sin_addr;
}

/* A second address may have a label, such as "eth0:1". */
static const char *name_of(struct arena *arena, const struct ifaddrs *entry)
{
    return text_slice(arena, entry->ifa_name, strcspn(entry->ifa_name, ":"));
}

static const char *sysfs_path(struct arena *arena, const struct node *node, const char *name,
                              const char *below)
{
    return path_from(arena, node->root, text_format(arena, "sys/class/net/%s/%s", name, below));
}

/* The veth of a container and the tap of a guest have no hardware, no interface below them, and
 * no DEVTYPE such as a tunnel's. */
static bool port_ends_on_this_node(struct arena *arena, const struct node *node, const char *port)
{
    const char *uevent = node_attribute(arena, node, "sys/class/net/%s/uevent", port);
    struct strings files;

    if (!uevent || strstr(uevent, "DEVTYPE=") ||
        !file_list(arena, sysfs_path(arena, node, port, "."), &files))
        return false;
    for (size_t i = 0; i < files.count; i++)
        if (text_is(files.items[i], "device") || text_starts(files.items[i], "lower_"))
            return false;
    return true;
}

static bool is_local_bridge(struct arena *arena, const struct node *node, const char *name)
{
    struct strings ports;

    if (!file_list(arena, sysfs_path(arena, node, name, "brif"), &ports))
        return false;
    for (size_t i = 0; i < ports.count; i++)
        if (!port_ends_on_this_node(arena, node, ports.items[i]))
            return false;
    return true;
}

static bool is_usb_device(struct arena *arena, const struct node *node, const char *name)
{
    return text_ends(file_link(arena, sysfs_path(arena, node, name, "device/subsystem")), "/usb");
}

/* Whether a gateway lies behind the interface, or leads to a subnet next to its own. Kubernetes
 * gives each node's bridge a piece of one /16, and routes between them. */
static bool is_routed(struct arena *arena, const struct node *node, const char *name,
                      uint32_t address)
{
    enum {
        HEXADECIMAL = 16
    };
    const char *table = node_attribute(arena, node, "proc/net/route");
    const struct strings lines = strings_split(arena, table, "\n");

    for (size_t i = 1; i < lines.count; i++) {
        const struct strings route = strings_split(arena, lines.items[i], " \t");
        if (route.count < COLUMNS_USED ||
            !(strtoul(route.items[COLUMN_FLAGS], NULL, HEXADECIMAL) & RTF_GATEWAY))
            continue;
        const uint32_t destination =
            ntohl((uint32_t)strtoul(route.items[COLUMN_DESTINATION], NULL, HEXADECIMAL));
        if (text_is(route.items[COLUMN_INTERFACE], name) ||
            (destination & FIRST_16_BITS) == (address & FIRST_16_BITS))
            return true;
    }
    return !table;
}

/* NULL if it may reach other nodes. */
static const char *why_isolated(struct arena *arena, const struct node *node,
                                const struct ifaddrs *entry)
{
    const char *name = name_of(arena, entry);
    const uint32_t address = ntohl(address_of(entry).s_addr);

    if (is_local_bridge(arena, node, name))
        return is_routed(arena, node, name, address)
                   ? NULL
                   : "is a bridge for the node's own containers or guests";
    if (!(entry->ifa_flags & IFF_RUNNING))
        return "has no carrier";
    if ((address & FIRST_16_BITS) == LINK_LOCAL_NETWORK && is_usb_device(arena, node, name))
        return "is a USB link, such as a management controller's";
    return NULL;
}

static void add_once(struct arena *arena, struct isolated_interfaces *list,
                     const struct ifaddrs *entry, const char *reason)
{
    const char *name = name_of(arena, entry);
    const struct in_addr address = address_of(entry);
    char *text = arena_alloc(arena, INET_ADDRSTRLEN);

    for (size_t i = 0; i < list->count; i++)
        if (text_is(list->items[i].name, name))
            return;
    inet_ntop(AF_INET, &address, text, INET_ADDRSTRLEN);
    list->items = arena_grow(arena, list->items, list->count, sizeof *list->items);
    list->items[list->count++] = (struct isolated_interface){name, text, reason};
}

struct isolated_interfaces *isolated_among(struct arena *arena, const struct node *node,
                                           const struct ifaddrs *addresses)
{
    struct isolated_interfaces *isolated = arena_alloc(arena, sizeof *isolated);
    bool has_other = false;

    for (const struct ifaddrs *entry = addresses; entry; entry = entry->ifa_next) {
        if (!is_usable(entry))
            continue;
        const char *reason = why_isolated(arena, node, entry);
        if (reason)
            add_once(arena, isolated, entry, reason);
        else
            has_other = true;
    }
    if (!has_other)
        isolated->count = 0;
    return isolated;
}

static void free_addresses(void *guard)
{
    freeifaddrs(*(struct ifaddrs **)guard);
}

void node_read_isolated(struct arena *arena, struct node *node)
{
    struct ifaddrs **addresses = arena_guard(arena, sizeof(struct ifaddrs *), free_addresses);

    if (!node->recorded && getifaddrs(addresses) == 0)
        node->isolated = isolated_among(arena, node, *addresses);
}
