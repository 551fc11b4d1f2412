#include "slurm/layout.h"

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

bool layout_append(struct arena *arena, struct layout *layout, const struct layout *more)
{
    for (uint32_t i = 0; i < more->nodes; i++)
        if (!add_nodes(arena, layout, more->tasks_on[i], 1))
            return false;
    return true;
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
    /* The tuple that is being extended. */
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

static void add_run(struct map *map, uint32_t node, uint32_t nodes, uint32_t tasks)
{
    if (nodes == 0 || tasks == 0)
        return;
    if (map->nodes == 0 || node != map->first + map->nodes || tasks != map->each) {
        flush_tuple(map);
        map->first = node;
        map->each = tasks;
    }
    map->nodes += nodes;
}

/* Neighbours with as many tasks each. They are dealt to together, so that the work grows with the
 * map's length and not with the number of tasks. */
struct group {
    uint32_t first;
    uint32_t nodes;
    uint32_t tasks;
};

static uint32_t find_groups(const struct layout *layout, struct group *groups)
{
    uint32_t count = 0;

    for (uint32_t node = 0; node < layout->nodes; node++) {
        if (count == 0 || groups[count - 1].tasks != layout->tasks_on[node])
            groups[count++] = (struct group){node, 0, layout->tasks_on[node]};
        groups[count - 1].nodes++;
    }
    return count;
}

/* Each round gives every node up to `size` more ranks. A cyclic map has a tuple for every round,
 * even once a single node is left; a plane map joins that node's rounds. */
static void add_rounds(struct map *map, const struct layout *layout, uint32_t size, bool join)
{
    struct group *open = arena_array(map->text.arena, layout->nodes, sizeof *open);
    uint32_t open_count = find_groups(layout, open);
    uint32_t previous = 0;
    uint32_t pending = 0;

    for (uint64_t dealt = 0; open_count > 0; dealt += size) {
        uint32_t kept = 0;
        for (uint32_t i = 0; i < open_count; i++) {
            const struct group group = open[i];
            const uint32_t tasks = (uint32_t)number_min(size, group.tasks - dealt);
            if (!(join && group.first == previous)) {
                add_run(map, previous, 1, pending);
                pending = 0;
            }
            pending += tasks;
            previous = group.first + group.nodes - 1;
            if (group.nodes > 1) {
                add_run(map, group.first, 1, pending);
                add_run(map, group.first + 1, group.nodes - 2, tasks);
                pending = tasks;
            }
            if (group.tasks > dealt + size)
                open[kept++] = group;
        }
        open_count = kept;
    }
    add_run(map, previous, 1, pending);
}

static void add_arbitrary(struct map *map, const struct layout *layout, const uint32_t *node_of,
                          unsigned release)
{
    if (release < FIRST_TRUE_ARBITRARY_MAP) {
        add_run(map, 0, layout->tasks, 1);
        return;
    }
    for (uint32_t start = 0, end = 0; start < layout->tasks; start = end) {
        while (end < layout->tasks && node_of[end] == node_of[start])
            end++;
        add_run(map, node_of[start], 1, end - start);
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
    else
        add_arbitrary(&map, layout, distribution->node_of, release);
    flush_tuple(&map);
    text_add(&map.text, ")");
    return text_string(&map.text);
}
