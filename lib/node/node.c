#include "node/node.h"

#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/env.h"
#include "base/file.h"
#include "base/number.h"

/* sysfs gives at most a page, and pages go up to 64 KiB. */
#define MAX_ATTRIBUTE_BYTES (64 * KIB)

struct node *node_new(struct arena *arena, const char *root)
{
    struct node *node = arena_alloc(arena, sizeof *node);

    node->recorded = root && !text_is(root, "/");
    node->root = node->recorded ? root : "/";
    if (node->recorded)
        node->record = strings_split(arena, node_attribute(arena, node, NODE_RECORD), "\r\n");
    node->page_size = node_recorded(node, "page_size", (uint64_t)sysconf(_SC_PAGESIZE));
    return node;
}

uint64_t node_recorded(const struct node *node, const char *key, uint64_t otherwise)
{
    return number_or(env_get(node->record, key), otherwise);
}

const char *node_attribute(struct arena *arena, const struct node *node, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    const char *path = path_from(arena, node->root, text_vformat(arena, format, arguments));
    va_end(arguments);

    const char *text = file_text(arena, path, MAX_ATTRIBUTE_BYTES);
    return text ? text_trim(arena, text) : NULL;
}

void node_read_shm(struct node *node)
{
    struct statvfs status;

    if (node->recorded) {
        node->shm.size = node_recorded(node, "shm_size", 0);
        node->shm.used = number_min(node_recorded(node, "shm_used", 0), node->shm.size);
    } else if (statvfs("/dev/shm", &status) == 0) {
        node->shm.size = number_times(status.f_blocks, status.f_frsize);
        node->shm.used = number_times(status.f_blocks - status.f_bfree, status.f_frsize);
    }
}

void node_read_ram(struct arena *arena, struct node *node)
{
    const char *text = node_attribute(arena, node, "proc/meminfo");
    const char *at = text ? strstr(text, "MemTotal:") : NULL;
    uint64_t kibibytes = 0;

    if (!at)
        return;
    at += strlen("MemTotal:");
    at += strspn(at, " \t");
    if (number_take(&at, &kibibytes))
        node->ram = number_times(kibibytes, KIB);
}

void node_read_network(struct arena *arena, struct node *node)
{
    struct strings names;

    node->interfaces_known =
        file_list(arena, path_from(arena, node->root, "sys/class/net"), &names);
    for (size_t i = 0; i < names.count; i++)
        if (!text_is(node_attribute(arena, node, "sys/class/net/%s/operstate", names.items[i]),
                     "down"))
            strings_add(arena, &node->interfaces, names.items[i]);
    node->dapl_configured =
        tri_from(file_exists(path_from(arena, node->root, "etc/dat.conf")) ||
                 file_exists(path_from(arena, node->root, "etc/rdma/dat.conf")));
    node->has_gpu = tri_from(file_exists(path_from(arena, node->root, "dev/nvidiactl")) ||
                             file_exists(path_from(arena, node->root, "dev/kfd")));
}

const struct adapter *node_active(const struct node *node)
{
    for (size_t i = 0; i < node->adapter_count; i++)
        if (node->adapters[i].active)
            return &node->adapters[i];
    return NULL;
}

const struct adapter *node_active_of(const struct node *node, enum adapter_kind kind)
{
    for (size_t i = 0; i < node->adapter_count; i++)
        if (node->adapters[i].active && node->adapters[i].kind == kind)
            return &node->adapters[i];
    return NULL;
}
