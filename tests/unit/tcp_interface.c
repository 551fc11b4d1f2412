/* Which interfaces reach no other node, and when Open MPI would use them. */
#include <arpa/inet.h>
#include <ifaddrs.h>
#include <net/if.h>

#include "node/isolated.h"
#include "process/connections.h"
#include "scenario.h"

enum {
    WORKING = IFF_UP | IFF_RUNNING
};

static struct ifaddrs *address_entry(const char *name, const char *address, unsigned flags,
                                     struct ifaddrs *next)
{
    struct ifaddrs *entry = arena_alloc(test_arena, sizeof *entry);
    struct sockaddr_in *ipv4 = arena_alloc(test_arena, sizeof *ipv4);

    *ipv4 = (struct sockaddr_in){AF_INET, .sin_addr = {inet_addr(address)}};
    *entry = (struct ifaddrs){next, text_copy(test_arena, name), flags, (struct sockaddr *)ipv4};
    return entry;
}

#define BRIDGE "mkdir -p x0/brif;"
#define PORT BRIDGE "mkdir p0; touch x0/brif/p0 p0/uevent;"
#define USB "mkdir -p x0/device; ln -s ../../bus/usb x0/device/subsystem"

static const struct {
    /* Run in sys/class/net. */
    const char *sysfs;
    const char *address;
    unsigned flags;
    /* NULL if x0 is not isolated. */
    const char *reason;
    /* A route through a gateway. */
    const char *route_interface;
    const char *route_destination;
} interfaces[] = {
    {BRIDGE, "172.17.0.1", IFF_UP, "bridge"},
    {PORT, "172.17.0.1", WORKING, "bridge", "eth0", "0.0.0.0"},
    {"", "10.1.0.5", IFF_UP, "no carrier"},
    {USB, "169.254.95.120", WORKING, "USB"},
    {BRIDGE, "172.17.0.1", 0, NULL},
    {PORT "touch p0/device", "10.1.0.5", WORKING, NULL},
    {PORT "touch p0/lower_eth1", "10.1.0.5", WORKING, NULL},
    {PORT "echo DEVTYPE=vxlan >p0/uevent", "10.1.0.5", WORKING, NULL},
    {PORT, "10.1.0.5", WORKING, NULL, "x0", "0.0.0.0"},
    {PORT, "10.244.3.1", WORKING, NULL, "flannel.1", "10.244.4.0"},
    {"", "169.254.7.7", WORKING, NULL},
    {USB, "10.1.0.5", WORKING, NULL},
};

TEST_ROWS(an_interface_is_isolated_only_if_nothing_leads_off_the_node, interfaces)
{
    const struct node *node = node_new(test_arena, ".");
    struct ifaddrs *alone = address_entry("x0", row->address, row->flags,
                                          address_entry("x0:1", row->address, row->flags, NULL));

    shell("mkdir -p sys/class/net && cd sys/class/net && { true; %s\n}", row->sysfs);
    put_file("proc/net/route",
             row->route_interface
                 ? text_format(test_arena, "Iface\n%s\t%08X\t0100000A\t0003\t0\n",
                               row->route_interface, inet_addr(row->route_destination))
                 : "Iface\n");
    ck_assert_uint_eq(isolated_among(test_arena, node, alone)->count, 0);

    const struct isolated_interfaces *found =
        isolated_among(test_arena, node, address_entry("eth0", "192.0.2.1", WORKING, alone));
    ck_assert_uint_eq(found->count, row->reason != NULL);
    if (row->reason)
        assert_has(found->items[0].reason, row->reason);
}

#define WITH_UCX "ompi4=pml_ob1,btl_tcp,pml_ucx "
#define WITH_OFI "ompi4=pml_ob1,btl_tcp,pml_cm,mtl_ofi "

static const struct verdict transports[] = {
    {"", WARNS, "export OMPI_MCA_btl_tcp_if_exclude=127.0.0.1/8,docker0"},
    {"mlx5", WARNS, "docker0 (172.17.0.1)"},
    {WITH_UCX "version=4.1.6", WARNS, "[node]"},
    {WITH_UCX "version=4.1.6 mlx5 OMPI_MCA_pml=ob1", WARNS, "[node]"},
    {WITH_OFI, WARNS, "[node]"},
    {WITH_UCX "version=4.1.6 mlx5", SILENT},
    {WITH_UCX "version=4.0.3", SILENT},
    {WITH_UCX "version=4.1.6 OMPI_MCA_pml=ucx", SILENT},
    {WITH_UCX "version=4.1.6 OMPI_MCA_pml_ucx_tls=any", SILENT},
    {WITH_OFI "efa", SILENT},
    {WITH_OFI "adapters-unknown", SILENT},
    {WITH_OFI "OMPI_MCA_mtl_ofi_provider_include=tcp", SILENT},
    {"ompi4=pml_ob1,btl_tcp,btl_openib mlx4", SILENT},
    {"layout=4", SILENT},
    {"OMPI_MCA_btl=self,vader", SILENT},
    {"OMPI_MCA_btl_tcp_if_include=eth0", SILENT},
    {"OMPI_MCA_opal_btl_tcp_if_exclude=lo", SILENT},
    {"parameters-unknown", SILENT},
    {"linked-only", SILENT},
    {"mpich", SILENT},
};
TEST_VERDICTS(tcp_interface, CHECK_TCP_INTERFACE, "ompi4=pml_ob1,btl_tcp docker0", transports)

#define SOCKET(ends, state, ticks, inode)                                                          \
    "  0: " ends " " state " 0:0 03:" ticks " 0 1000 0 " inode "\n"
#define OVER_ETH0 "0B0200C0:0400 0C0200C0:9C40"
#define TO_OTHER_BRIDGE "010011AC:9C40 020011AC:0400"
#define TO_OWN_BRIDGE "010011AC:0400 010011AC:9C40"

static const struct {
    const char *table;
    struct connections expected;
} tables[] = {
    {SOCKET(OVER_ETH0, "01", "0", "7"), {.leave_node = true}},
    {SOCKET(OVER_ETH0, "01", "0", "77")},
    {SOCKET(OVER_ETH0, "02", "0", "7")},
    {SOCKET(TO_OTHER_BRIDGE, "02", "0", "7"), {.went_astray = true}},
    {SOCKET(TO_OTHER_BRIDGE, "02", "0", "77")},
    {SOCKET(TO_OTHER_BRIDGE, "06", "1770", "0")},
    {SOCKET(TO_OWN_BRIDGE, "01", "0", "7")},
    /* Closed just now, and 19 s ago. */
    {SOCKET(TO_OWN_BRIDGE, "06", "1770", "0"), {.went_astray = true}},
    {SOCKET(TO_OWN_BRIDGE, "06", "1000", "0")},
    {"  sl  local_address rem_address   st\n  0: " OVER_ETH0 " 01"},
    {""},
};

TEST(a_connection_between_ranks_of_one_node_has_not_gone_astray)
{
    const struct connection_query query = {words_of("172.17.0.1"), 1000, .has_local_peers = true};

    ck_assert(!connections_parse(test_arena, SOCKET(TO_OWN_BRIDGE, "06", "1770", "0"), words_of(""),
                                 query)
                   .went_astray);
}

TEST_ROWS(the_table_of_sockets_shows_where_a_ranks_connections_went, tables)
{
    const struct connections found =
        connections_parse(test_arena, row->table, words_of("socket:[7]"),
                          (struct connection_query){words_of("172.17.0.1"), 1000});

    ck_assert(found.leave_node == row->expected.leave_node);
    ck_assert(found.went_astray == row->expected.went_astray);
}
