/* What a node's table of TCP sockets shows of one process's connections. */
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

/* Only IPv4 counts. */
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

/* Who uses one TCP port, over IPv4 or IPv6. */
struct port_use {
    bool is_known;
    /* The process has a connection to that port, on this node or another. */
    bool is_client;
    /* Some process of this node listens there, and has so many connections. */
    bool is_listening;
    uint32_t clients;
    /* The addresses of those that are not on this node, without repeats. */
    struct strings peers;
};

/* As connections_parse(), but `table` may have the lines of /proc/net/tcp6 too. */
struct port_use port_use_parse(struct arena *arena, const char *table, struct strings descriptors,
                               uint16_t port);

struct port_use port_use_read(struct arena *arena, pid_t pid, uint16_t port);

#endif
