#include "summary/steps.h"

#include <stdlib.h>
#include <string.h>

#include "summary/terms.h"

enum {
    /* How far apart a step's nodes may log its launch. Prologs and clocks differ. */
    LAUNCH_SPREAD_SECONDS = 3600,
    /* How long after its outcome a node may still explain a task's death. */
    END_SPREAD_SECONDS = 60,
    /* How many of the latest runs a record may join. More than one is for clusters that share a log
     * and use the same ids at the same time. */
    OPEN_RUNS = 8,
};

/* Runs are numbered from 1 through the whole store. */
struct run {
    uint32_t number;
    const struct stored_record *first;
    uint32_t nodes_at_launch;
    /* Only a step's first node says in its outcome what was seen. */
    bool first_node_has_ended;
};

/* What a node has logged of the latest run that it took part in. */
struct node_part {
    uint32_t run;
    bool has[KIND_COUNT];
    uint32_t time[KIND_COUNT];
};

struct parting {
    /* By name_id. */
    struct node_part *nodes;
    /* A ring, by number. */
    struct run open[OPEN_RUNS];
    uint32_t latest;
    /* The first run that has the ids at hand. */
    uint32_t oldest;
};

static int compare_numbers(uint32_t a, uint32_t b)
{
    return (a > b) - (a < b);
}

static int compare_ids(const struct stored_record *a, const struct stored_record *b)
{
    if (a->job != b->job)
        return compare_numbers(a->job, b->job);
    return a->step != b->step ? compare_numbers(a->step, b->step) : compare_numbers(a->uid, b->uid);
}

static int compare_records(const void *left, const void *right, void *names)
{
    const struct stored_record *a = left;
    const struct stored_record *b = right;
    const char *const *name = names;
    const int by_ids = compare_ids(a, b);

    if (by_ids != 0)
        return by_ids;
    if (a->run != b->run)
        return compare_numbers(a->run, b->run);
    if (a->time != b->time)
        return compare_numbers(a->time, b->time);
    if (a->kind != b->kind)
        return compare_numbers(a->kind, b->kind);
    return a->node == b->node ? 0 : strcmp(name[a->node], name[b->node]);
}

static bool is_from_launch(const struct stored_record *record)
{
    return record->kind == KIND_LAUNCH || record->kind == KIND_NODE_AT_LAUNCH;
}

static bool is_first_nodes_outcome(const struct stored_record *record)
{
    return record->kind == KIND_OUTCOME && record->coverage != COVERAGE_NOT_RECORDED;
}

static bool can_join(const struct run *run, const struct node_part *part,
                     const struct stored_record *record)
{
    const bool is_member = part->run == run->number;

    /* A node launches and ends a step once. In the same second, it is a copy of the same line. */
    if (is_member && part->has[record->kind] && record->kind != KIND_NODE_AFTER_DEATH)
        return part->time[record->kind] == record->time;
    if (is_member && part->has[KIND_OUTCOME])
        return record->kind == KIND_NODE_AFTER_DEATH &&
               record->time - part->time[KIND_OUTCOME] <= END_SPREAD_SECONDS;
    if (!is_from_launch(record))
        return !(run->first_node_has_ended && is_first_nodes_outcome(record));
    if (record->time - run->first->time > LAUNCH_SPREAD_SECONDS)
        return false;
    return !is_from_launch(run->first) ||
           (record->tasks == run->first->tasks && record->nodes == run->first->nodes &&
            (is_member || run->nodes_at_launch < record->nodes));
}

/* The run that the record's node is in already, else the latest that fits, else a new one. */
static struct run *run_for(struct parting *parting, const struct stored_record *record)
{
    const struct node_part *part = &parting->nodes[record->node];
    struct run *own = &parting->open[part->run % OPEN_RUNS];

    if (record->has_step_id) {
        if (part->run >= parting->oldest && own->number == part->run && can_join(own, part, record))
            return own;
        for (uint32_t number = parting->latest; number >= parting->oldest && number > part->run &&
                                                parting->latest - number < OPEN_RUNS;
             number--)
            if (can_join(&parting->open[number % OPEN_RUNS], part, record))
                return &parting->open[number % OPEN_RUNS];
    }
    struct run *run = &parting->open[++parting->latest % OPEN_RUNS];
    *run = (struct run){parting->latest, record};
    return run;
}

static void join_run(struct parting *parting, struct stored_record *record)
{
    struct run *run = run_for(parting, record);
    struct node_part *part = &parting->nodes[record->node];

    if (part->run != run->number) {
        *part = (struct node_part){run->number};
        run->nodes_at_launch += is_from_launch(record);
    }
    part->has[record->kind] = true;
    part->time[record->kind] = record->time;
    run->first_node_has_ended |= is_first_nodes_outcome(record);
    record->run = run->number;
}

/* Puts the records that share the first one's ids in the order of their runs. Returns how many
 * there are. */
static size_t part_into_runs(struct parting *parting, struct stored_record *records, size_t limit,
                             const char **names)
{
    bool is_in_order = true;
    size_t count = 0;

    parting->oldest = parting->latest + 1;
    for (; count < limit && compare_ids(records, &records[count]) == 0; count++) {
        join_run(parting, &records[count]);
        is_in_order &= records[count].run == parting->latest;
    }
    if (!is_in_order)
        qsort_r(records, count, sizeof *records, compare_records, (void *)names);
    return count;
}

void steps_visit(struct store *store, void (*visit)(void *context, struct step_records step),
                 void *context)
{
    struct stored_record *records = store->records;
    const size_t count = store->record_count;
    struct parting parting = {arena_array(store->arena, store->name_count, sizeof *parting.nodes)};

    if (count == 0)
        return;
    qsort_r(records, count, sizeof *records, compare_records, (void *)store->names);
    for (size_t at = 0; at < count;)
        at += part_into_runs(&parting, records + at, count - at, store->names);
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && records[end].run == records[start].run)
            end++;
        visit(context, (struct step_records){records + start, end - start});
    }
}
