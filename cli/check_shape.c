#include "check_shape.h"

#include <errno.h>
#include <string.h>

#include "base/file.h"
#include "base/number.h"
#include "slurm/hostlist.h"

#define MAX_HOST_FILE_BYTES (4 * MIB)

/* Each is 0 if it was not given. */
struct counts {
    uint32_t tasks;
    uint32_t tasks_per_node;
    uint32_t fewest_nodes;
    uint32_t most_nodes;
};

/* Each function that returns a string returns NULL, or what is wrong. */

static const char *read_count(struct arena *arena, const char *name, const char *value,
                              uint32_t *count)
{
    *count = value ? number32_or(value, 0) : 0;
    return value && *count == 0
               ? text_format(arena, "%s needs a positive number, not \"%s\"", name, value)
               : NULL;
}

/* srun takes a count, a range such as 2-4 or 2-8:2, or a list such as 2,4,8. */
static const char *read_nodes(struct arena *arena, const char *value, struct counts *counts)
{
    if (!value)
        return NULL;

    const struct strings ends =
        strings_fields(arena, text_slice(arena, value, strcspn(value, ":")), "-,");
    if (ends.count > 0) {
        counts->fewest_nodes = number32_or(ends.items[0], 0);
        counts->most_nodes = number32_or(ends.items[ends.count - 1], 0);
    }
    return counts->fewest_nodes == 0 || counts->most_nodes < counts->fewest_nodes
               ? text_format(arena, "-N needs a positive number or a range, not \"%s\"", value)
               : NULL;
}

static const char *read_counts(struct arena *arena, const char *const *given, struct counts *counts)
{
    const char *error = read_count(arena, "-n", given[GIVEN_TASKS], &counts->tasks);

    if (!error)
        error = read_count(arena, "--ntasks-per-node", given[GIVEN_TASKS_PER_NODE],
                           &counts->tasks_per_node);
    return error ? error : read_nodes(arena, given[GIVEN_NODES], counts);
}

/* To srun, a node list with a slash in it is a file. */
static const char *read_hosts(struct arena *arena, const char *const *given, struct strings *hosts)
{
    const char *name = given[GIVEN_NODEFILE] ? given[GIVEN_NODEFILE] : given[GIVEN_NODELIST];
    const char *list = name;

    if (!name)
        return NULL;
    if (given[GIVEN_NODEFILE] || strchr(name, '/')) {
        const char *text = file_text(arena, name, MAX_HOST_FILE_BYTES);
        if (!text)
            return text_format(arena, "cannot read the node list %s: %s", name, strerror(errno));

        const struct strings lines = strings_split(arena, text, "\r\n");
        for (size_t i = 0; i < lines.count; i++)
            lines.items[i] = text_slice(arena, lines.items[i], strcspn(lines.items[i], "#"));
        list = strings_join(arena, lines, ",");
    }
    *hosts = hostlist_expand(arena, list);
    return hosts->count == 0
               ? text_format(arena, "\"%s\" is no list of 1 to %d nodes", name, HOSTLIST_MAX_HOSTS)
               : NULL;
}

static const char *read_distribution(struct arena *arena, const char *value,
                                     struct distribution *distribution)
{
    const char *name = value ? text_slice(arena, value, strcspn(value, ":,")) : NULL;

    /* Pack and NoPack may stand alone. */
    if (!name || text_among_folded(name, "block * pack nopack"))
        distribution->kind = DISTRIBUTION_BLOCK;
    else if (text_is_folded(name, "cyclic"))
        distribution->kind = DISTRIBUTION_CYCLIC;
    else if (text_is_folded(name, "arbitrary"))
        distribution->kind = DISTRIBUTION_ARBITRARY;
    else if (text_starts(name, "plane=") && number32_or(name + strlen("plane="), 0) > 0)
        *distribution =
            (struct distribution){DISTRIBUTION_PLANE, number32_or(name + strlen("plane="), 0)};
    else
        return "-m takes block, cyclic, plane=SIZE, or arbitrary with --nodelist";
    return NULL;
}

/* Slurm gives a job as many nodes of its range as it can use. */
static struct layout layout_of_counts(struct arena *arena, struct counts counts)
{
    const uint64_t per_node = counts.tasks_per_node;
    uint64_t nodes = counts.most_nodes;
    uint64_t tasks = counts.tasks;

    if (nodes == 0)
        nodes = tasks > 0 && per_node > 0 ? (tasks + per_node - 1) / per_node : 1;
    if (tasks == 0 && per_node > 0)
        tasks = nodes * per_node;
    if (tasks == 0) /* A lone task hides most faults, so with no count at all we assume two. */
        tasks = counts.most_nodes > 0 ? nodes : 2;
    nodes = number_max(number_min(nodes, tasks), counts.fewest_nodes);
    if (tasks > LAYOUT_MAX_TASKS)
        return (struct layout){0};
    return layout_even(arena, (uint32_t)tasks, (uint32_t)nodes);
}

static const char *check_layout(const struct layout *layout, struct counts counts)
{
    if (layout->nodes == 0)
        return "there is no such layout: each node needs a task, as in -N2 -n4 or --layout=3,1";
    if ((counts.tasks > 0 && counts.tasks != layout->tasks) ||
        layout->nodes < counts.fewest_nodes ||
        (counts.most_nodes > 0 && layout->nodes > counts.most_nodes))
        return "-n or -N disagrees with the layout";
    if (counts.tasks_per_node > 0 && layout_most(layout) > counts.tasks_per_node)
        return "the tasks do not fit the nodes with that --ntasks-per-node";
    return NULL;
}

static const char *place_tasks(struct arena *arena, const char *const *given, struct counts counts,
                               struct strings hosts, struct shape *shape)
{
    struct distribution by_host = {0};
    const struct layout listed = layout_of_hosts(arena, hosts, &by_host);

    /* A list that repeats a node can only be meant to give each task's node. */
    if (shape->distribution.kind == DISTRIBUTION_ARBITRARY ||
        (!given[GIVEN_DISTRIBUTION] && listed.tasks > listed.nodes)) {
        if (hosts.count == 0)
            return "-m arbitrary needs --nodelist";
        shape->layout = listed;
        shape->distribution = by_host;
        return check_layout(&shape->layout, counts);
    }
    if (counts.most_nodes == 0 && listed.nodes > 0) {
        counts.fewest_nodes = 1;
        counts.most_nodes = listed.nodes;
    }
    shape->layout = given[GIVEN_LAYOUT] ? layout_parse(arena, given[GIVEN_LAYOUT])
                                        : layout_of_counts(arena, counts);
    return check_layout(&shape->layout, counts);
}

/* As for srun, a bare number is in MiB. */
static bool read_size(const char *value, uint64_t *bytes)
{
    if (number_or(value, UNLIMITED) == UNLIMITED)
        return size_parse(value, bytes);
    *bytes = number_times(number_or(value, 0), MIB);
    return true;
}

static const char *read_memory(const char *const *given, struct shape *shape)
{
    uint64_t per_cpu = 0;

    if (given[GIVEN_MEMORY] && !read_size(given[GIVEN_MEMORY], &shape->memory))
        return "--mem takes a size such as 4096 or 64G";
    if (!given[GIVEN_MEMORY_PER_CPU])
        return NULL;
    if (!read_size(given[GIVEN_MEMORY_PER_CPU], &per_cpu))
        return "--mem-per-cpu takes a size such as 4096 or 2G";
    shape->memory =
        number_times(per_cpu, number_max(shape->cpus_per_task, 1) * shape->layout.tasks_on[0]);
    return NULL;
}

const char *check_shape_read(struct arena *arena, const struct component *component,
                             struct shape *shape)
{
    const char *const *given = component->given;
    struct counts counts = {0};
    struct strings hosts = {0};
    const char *error = read_counts(arena, given, &counts);

    *shape = (struct shape){0};
    if (!error)
        error = read_count(arena, "-c", given[GIVEN_CPUS], &shape->cpus_per_task);
    if (!error)
        error = read_hosts(arena, given, &hosts);
    if (!error)
        error = read_distribution(arena, given[GIVEN_DISTRIBUTION], &shape->distribution);
    if (!error)
        error = place_tasks(arena, given, counts, hosts, shape);
    return error ? error : read_memory(given, shape);
}
