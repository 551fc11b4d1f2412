#include "step/layout.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/index.h"
#include "base/number.h"

/* Before this release, Slurm reports each task of an arbitrary layout on a node of its own. */
enum {
    FIRST_TRUE_ARBITRARY_MAP = 2405
};

static bool add_nodes(struct arena *arena, struct layout *layout, uint64_t tasks, uint64_t nodes)
{
    if (tasks == 0 || nodes == 0 || nodes > LAYOUT_MAX_NODES - layout->nodes ||
        number_times(tasks, nodes) > LAYOUT_MAX_TASKS - layout->tasks)
        return false;
    for (; nodes > 0; nodes--) {
        layout->tasks_on = arena_grow(arena, layout->tasks_on, layout->nodes, sizeof(uint32_t));
        layout->tasks_on[layout->nodes++] = (uint32_t)tasks;
        layout->tasks += (uint32_t)tasks;
    }
    return true;
}

struct layout layout_parse(struct arena *arena, const char *text)
{
    struct layout layout = {0};

    while (text && *text) {
        uint64_t tasks = 0;
        uint64_t nodes = 1;
        bool valid = number_take(&text, &tasks);
        if (text_starts(text, "(x")) {
            text += 2;
            valid = valid && number_take(&text, &nodes) && *text == ')';
            text += valid;
        }
        if (!valid || (*text && *text != ',') || !add_nodes(arena, &layout, tasks, nodes))
            return (struct layout){0};
        text += *text == ',';
    }
    return layout;
}

struct layout layout_even(struct arena *arena, uint32_t tasks, uint32_t nodes)
{
    struct layout layout = {0};

    if (nodes == 0 || tasks < nodes ||
        (tasks % nodes > 0 && !add_nodes(arena, &layout, tasks / nodes + 1, tasks % nodes)) ||
        !add_nodes(arena, &layout, tasks / nodes, nodes - tasks % nodes))
        return (struct layout){0};
    return layout;
}

static int compare_hosts(const void *left, const void *right)
{
    return strverscmp(*(const char *const *)left, *(const char *const *)right);
}

struct layout layout_of_hosts(struct arena *arena, struct strings hosts,
                              struct distribution *distribution)
{
    const struct strings sorted = strings_of(arena, hosts.items, hosts.count);
    uint32_t *node_of = arena_array(arena, hosts.count, sizeof *node_of);
    uint32_t *numbers = arena_array(arena, hosts.count, sizeof *numbers);
    struct index *number_of = index_new(arena);
    struct layout layout = {0};

    /* Slurm numbers the nodes in the cluster's order, whichever task comes first. */
    if (sorted.count > 0)
        qsort((void *)sorted.items, sorted.count, sizeof *sorted.items, compare_hosts);
    for (size_t start = 0, end = 0; start < sorted.count; start = end) {
        while (end < sorted.count && text_is(sorted.items[end], sorted.items[start]))
            end++;
        numbers[start] = layout.nodes;
        index_put(number_of, sorted.items[start], &numbers[start]);
        if (!add_nodes(arena, &layout, end - start, 1))
            return (struct layout){0};
    }
    for (size_t task = 0; task < hosts.count; task++)
        node_of[task] = *(const uint32_t *)index_get(number_of, hosts.items[task]);
    *distribution = (struct distribution){DISTRIBUTION_ARBITRARY, .node_of = node_of};
    return layout;
}

uint32_t layout_fewest(const struct layout *layout)
{
    uint32_t fewest = layout->nodes > 0 ? UINT32_MAX : 0;

    for (uint32_t i = 0; i < layout->nodes; i++)
        fewest = layout->tasks_on[i] < fewest ? layout->tasks_on[i] : fewest;
    return fewest;
}

uint32_t layout_most(const struct layout *layout)
{
    uint32_t most = 0;

    for (uint32_t i = 0; i < layout->nodes; i++)
        most = layout->tasks_on[i] > most ? layout->tasks_on[i] : most;
    return most;
}

/* A map is a list of (first node, nodes, tasks on each): consecutive ranks on consecutive nodes. */
struct map {
    struct text text;
    uint32_t first;
    uint32_t nodes;
    uint32_t each;
};

static void flush_tuple(struct map *map)
{
    if (map->nodes > 0)
        text_addf(&map->text, ",(%" PRIu32 ",%" PRIu32 ",%" PRIu32 ")", map->first, map->nodes,
                  map->each);
    map->nodes = 0;
}

static void add_run(struct map *map, uint32_t node, uint32_t tasks)
{
    if (map->nodes == 0 || node != map->first + map->nodes || tasks != map->each) {
        flush_tuple(map);
        map->first = node;
        map->each = tasks;
    }
    map->nodes++;
}

/* Each round gives every node up to `size` more ranks. A cyclic map has a tuple for every round,
 * even once a single node is left; a plane map joins that node's rounds. */
static void add_rounds(struct map *map, const struct layout *layout, uint32_t size, bool join)
{
    uint32_t *open = arena_array(map->text.arena, layout->nodes, sizeof *open);
    uint32_t open_count = layout->nodes;
    uint32_t previous = 0;
    uint32_t pending = 0;

    for (uint32_t i = 0; i < layout->nodes; i++)
        open[i] = i;
    for (uint64_t dealt = 0; open_count > 0; dealt += size) {
        uint32_t kept = 0;
        for (uint32_t i = 0; i < open_count; i++) {
            const uint32_t node = open[i];
            if (pending > 0 && !(join && node == previous)) {
                add_run(map, previous, pending);
                pending = 0;
            }
            previous = node;
            pending += (uint32_t)number_min(size, layout->tasks_on[node] - dealt);
            if (layout->tasks_on[node] > dealt + size)
                open[kept++] = node;
        }
        open_count = kept;
    }
    add_run(map, previous, pending);
}

static void add_arbitrary(struct map *map, const struct layout *layout, const uint32_t *node_of)
{
    for (uint32_t start = 0, end = 0; start < layout->tasks; start = end) {
        while (end < layout->tasks && node_of[end] == node_of[start])
            end++;
        add_run(map, node_of[start], end - start);
    }
}

const char *layout_process_map(struct arena *arena, const struct layout *layout,
                               const struct distribution *distribution, unsigned release)
{
    struct map map = {.text.arena = arena};

    text_add(&map.text, "(vector");
    if (distribution->kind == DISTRIBUTION_BLOCK)
        add_rounds(&map, layout, UINT32_MAX, false);
    else if (distribution->kind == DISTRIBUTION_CYCLIC)
        add_rounds(&map, layout, 1, false);
    else if (distribution->kind == DISTRIBUTION_PLANE)
        add_rounds(&map, layout, distribution->plane_size > 0 ? distribution->plane_size : 1, true);
    else if (release >= FIRST_TRUE_ARBITRARY_MAP)
        add_arbitrary(&map, layout, distribution->node_of);
    else
        map = (struct map){map.text, 0, layout->tasks, 1};
    flush_tuple(&map);
    text_add(&map.text, ")");
    return text_string(&map.text);
}
