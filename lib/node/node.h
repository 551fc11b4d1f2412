/* Facts about a node, read below a replaceable root. Each part is read only when asked for. */
#ifndef HPCCHECK_NODE_H
#define HPCCHECK_NODE_H

#include <stdint.h>

#include "base/text.h"
#include "base/tri.h"

/* In a recorded machine: what is not a file on a live one, as KEY=NUMBER lines. */
#define NODE_RECORD "hpccheck-machine"
enum {
    NODE_RECORD_FORMAT = 1
};

enum adapter_kind {
    ADAPTER_OTHER,
    ADAPTER_MTHCA,
    ADAPTER_MLX4,
    ADAPTER_MLX5,
    /* Omni-Path 100, which alone PSM2 can drive; and its successors, such as CN5000. */
    ADAPTER_HFI1,
    ADAPTER_LATER_OMNIPATH,
    /* EFA and Slingshot, whose needs we do not know. */
    ADAPTER_UNEXAMINED,
};

struct port {
    const char *number;
    /* "ACTIVE", "DOWN", ...; NULL if unreadable. */
    const char *state;
    const char *link_layer;
    bool active;
};

/* The memory translation table, which bounds what all processes together can register. */
struct mtt {
    /* 0 if there is no table, or the driver sizes it. */
    uint64_t bytes;
    uint64_t segments;
    uint64_t log_per_segment;
    const char *module;
    /* The machine was recorded without its driver's version, so the driver may size the table. */
    bool is_unsure;
};

struct adapter {
    const char *name;
    /* NULL if unknown. */
    const char *driver;
    enum adapter_kind kind;
    struct port *ports;
    size_t port_count;
    bool active;
    /* It has an active InfiniBand or Omni-Path port, as opposed to Ethernet. */
    bool infiniband;
    struct mtt mtt;

    /* hfi1 only. */
    uint32_t unit;
    bool has_lid;
    /* 0 if unknown. */
    uint32_t contexts;
    uint32_t free_contexts;

    /* Its directory is /sys/class/CLASS/NAME. */
    const char *class;
};

static inline bool adapter_is_omnipath(const struct adapter *adapter)
{
    return adapter->kind == ADAPTER_HFI1 || adapter->kind == ADAPTER_LATER_OMNIPATH;
}

struct shm {
    /* 0 if unknown. */
    uint64_t size;
    uint64_t used;
};

/* As /proc/cpuinfo describes the first CPU. Each is NULL if unknown. */
struct processor {
    const char *name;
    /* The highest level of x86-64 that it has, as -march spells it. */
    const char *level;
    /* The best-known extension that it lacks, such as "AVX-512". */
    const char *lacks;
};

struct node {
    /* "/" for this machine. */
    const char *root;
    bool recorded;
    struct strings record;
    uint64_t page_size;

    struct adapter *adapters;
    size_t adapter_count;
    /* Every adapter and port was read, so what is not listed is not there. */
    bool adapters_complete;

    struct shm shm;
    /* 0 if unknown. */
    uint64_t ram;
    uint32_t cores;

    bool interfaces_known;
    /* Those that are not down. */
    struct strings interfaces;
    enum tri dapl_configured;
    /* UCX counts a GPU as a transport. */
    enum tri has_gpu;
    /* NULL if unknown. */
    const struct isolated_interfaces *isolated;
    /* All NULL until it is asked for. */
    struct processor processor;
};

/* `root` is NULL for this machine. */
struct node *node_new(struct arena *arena, const char *root);

/* A port's state can cost a firmware command, so a caller that needs only to know whether any is
 * active can stop at the first. */
void node_read_adapters(struct arena *arena, struct node *node, bool stop_at_active);
void node_read_shm(struct node *node);
void node_read_ram(struct arena *arena, struct node *node);
void node_read_network(struct arena *arena, struct node *node);
/* RAM and cores from hwloc, which takes milliseconds. It sets HWLOC_* variables in this process. */
void node_read_topology(struct arena *arena, struct node *node);

/* A number from a recorded machine's NODE_RECORD. */
uint64_t node_recorded(const struct node *node, const char *key, uint64_t otherwise);

/* A one-line attribute below the root, trimmed; NULL if it is unreadable or too long. */
const char *node_attribute(struct arena *arena, const struct node *node, const char *format, ...)
    PRINTF_LIKE(3, 4);

/* The first adapter with an active port, or NULL; and the first such of one kind. */
const struct adapter *node_active(const struct node *node);
const struct adapter *node_active_of(const struct node *node, enum adapter_kind kind);

struct processor processor_read(struct arena *arena, const struct node *node);

#endif
