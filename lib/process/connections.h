/* What a node's table of TCP sockets shows of one rank's connections. Only IPv4 counts. */
#ifndef HPCCHECK_CONNECTIONS_H
#define HPCCHECK_CONNECTIONS_H

#include <sys/types.h>

#include "base/text.h"

struct connection_query {
    /* The node's addresses that reach no other node, such as "172.17.0.1". */
    struct strings isolated;
    /* A connection that was closed longer ago than this is another job's. */
    int64_t age_ms;
    /* The node's ranks connect to each other on purpose. */
    bool has_local_peers;
};

struct connections {
    /* It has one to another node. */
    bool leave_node;
    /* One from an isolated address has no answer, or has come back to this node and been closed. */
    bool went_astray;
};

/* `table` is the text of /proc/net/tcp, and `descriptors` are where the links in /proc/PID/fd
 * point. */
struct connections connections_parse(struct arena *arena, const char *table,
                                     struct strings descriptors, struct connection_query query);

/* Those that cannot be read are taken to leave the node. */
struct connections connections_read(struct arena *arena, pid_t pid, struct connection_query query);

#endif
