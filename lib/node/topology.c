#include <hwloc.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/library.h"
#include "node/node.h"

struct hwloc {
    __typeof__(hwloc_topology_init) *init;
    __typeof__(hwloc_topology_set_flags) *set_flags;
    __typeof__(hwloc_topology_load) *load;
    __typeof__(hwloc_topology_destroy) *destroy;
    __typeof__(hwloc_get_type_depth) *depth_of;
    __typeof__(hwloc_get_nbobjs_by_depth) *count_at;
    __typeof__(hwloc_get_obj_by_depth) *object_at;
};

static bool load_hwloc(struct hwloc *hwloc)
{
    /* Every 2.x release has this soname. */
    void *library = library_open("libhwloc.so.15");

    if (!library)
        return false;
    *hwloc = (struct hwloc){
        LIBRARY_FUNCTION(library, hwloc_topology_init),
        LIBRARY_FUNCTION(library, hwloc_topology_set_flags),
        LIBRARY_FUNCTION(library, hwloc_topology_load),
        LIBRARY_FUNCTION(library, hwloc_topology_destroy),
        LIBRARY_FUNCTION(library, hwloc_get_type_depth),
        LIBRARY_FUNCTION(library, hwloc_get_nbobjs_by_depth),
        LIBRARY_FUNCTION(library, hwloc_get_obj_by_depth),
    };
    return hwloc->init && hwloc->set_flags && hwloc->load && hwloc->destroy && hwloc->depth_of &&
           hwloc->count_at && hwloc->object_at;
}

static void read_loaded(const struct hwloc *hwloc, hwloc_topology_t topology, struct node *node)
{
    const int depth = hwloc->depth_of(topology, HWLOC_OBJ_CORE);
    const uint64_t ram = hwloc->object_at(topology, 0, 0)->total_memory;

    if (ram > 0)
        node->ram = ram;
    if (depth >= 0)
        node->cores = hwloc->count_at(topology, depth);
}

void node_read_topology(struct arena *arena, struct node *node)
{
    hwloc_topology_t topology = NULL;
    struct hwloc hwloc;

    node_read_ram(arena, node);
    if (!file_is_directory(path_from(arena, node->root, "sys/devices/system/cpu")))
        return;
    /* hwloc takes its root only from the environment. Its x86 back end would move this process
     * from CPU to CPU, and its plugins would load GPU libraries. */
    setenv("HWLOC_FSROOT", node->root, 1);
    setenv("HWLOC_COMPONENTS", "linux,stop", 1);
    setenv("HWLOC_PLUGINS_PATH", "/nonexistent", 1);
    setenv("HWLOC_HIDE_ERRORS", "2", 1);
    if (!load_hwloc(&hwloc) || hwloc.init(&topology) != 0)
        return;
    /* The whole node, not just the step's cgroup. */
    if (hwloc.set_flags(topology, HWLOC_TOPOLOGY_FLAG_WHOLE_SYSTEM) == 0 &&
        hwloc.load(topology) == 0)
        read_loaded(&hwloc, topology, node);
    hwloc.destroy(topology);
}
