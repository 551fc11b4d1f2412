/* Network interfaces that have an address, but through which no other node can be reached. */
#ifndef HPCCHECK_ISOLATED_H
#define HPCCHECK_ISOLATED_H

#include "base/text.h"

struct ifaddrs;
struct node;

struct isolated_interface {
    const char *name;
    const char *address;
    /* Completes "which ...". */
    const char *reason;
};

struct isolated_interfaces {
    struct isolated_interface *items;
    /* 0 unless the node also has an interface that is not isolated. */
    size_t count;
};

/* Among what getifaddrs() has listed. Only IPv4 addresses count. */
struct isolated_interfaces *isolated_among(struct arena *arena, const struct node *node,
                                           const struct ifaddrs *addresses);

/* Sets node->isolated. A recorded machine has no addresses, and so no such interface. */
void node_read_isolated(struct arena *arena, struct node *node);

#endif
