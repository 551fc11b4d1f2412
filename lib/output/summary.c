#include "output/summary.h"

#include <json_object.h>
#include <json_tokener.h>
#include <stdlib.h>
#include <string.h>

#include "output/record.h"

static const char record_start[] = "{\"hpccheck\":";

const char *const dimension_names[DIMENSION_COUNT] = {"finding", "program", "user", "node"};

static void release_summary(void *data)
{
    struct summary *summary = data;

    json_object_put(summary->parsed);
    if (summary->tokener)
        json_tokener_free(summary->tokener);
}

struct summary *summary_new(struct arena *arena)
{
    struct summary *summary = arena_guard(arena, sizeof *summary, release_summary);

    summary->arena = arena;
    summary->tokener = json_tokener_new();
    if (!summary->tokener)
        arena_exhausted(arena);
    for (enum dimension by = 0; by < DIMENSION_COUNT; by++)
        summary->by[by].index = index_new(arena);
    return summary;
}

static struct json_object *field(struct json_object *object, const char *key, enum json_type type)
{
    struct json_object *value = NULL;

    return json_object_object_get_ex(object, key, &value) && json_object_is_type(value, type)
               ? value
               : NULL;
}

static const char *string_field(struct json_object *object, const char *key)
{
    return json_object_get_string(field(object, key, json_type_string));
}

static struct tally *count(struct summary *summary, enum dimension by, const char *key)
{
    struct tallies *tallies = &summary->by[by];
    struct tally *tally = index_get(tallies->index, key ? key : "(unknown)");

    if (!tally) {
        tally = arena_alloc(summary->arena, sizeof *tally);
        tally->key = text_copy(summary->arena, key ? key : "(unknown)");
        index_put(tallies->index, tally->key, tally);
        tallies->items =
            arena_grow(summary->arena, tallies->items, tallies->count, sizeof(struct tally *));
        tallies->items[tallies->count++] = tally;
    }
    tally->count++;
    return tally;
}

static void count_record(struct summary *summary, struct json_object *record,
                         struct json_object *findings)
{
    summary->records++;
    summary->errors += string_field(record, "error") != NULL;
    for (enum dimension by = BY_PROGRAM; by < DIMENSION_COUNT; by++)
        count(summary, by, string_field(record, dimension_names[by]));
    for (size_t i = 0; i < json_object_array_length(findings); i++) {
        struct json_object *finding = json_object_array_get_idx(findings, i);
        struct tally *tally = count(summary, BY_FINDING, string_field(finding, "id"));
        for (enum action action = ACTION_WARN; action <= ACTION_REFUSE; action++) {
            tally->taken[action - ACTION_WARN] +=
                text_is(string_field(finding, "action"), action_names[action]);
            tally->withheld[action - ACTION_WARN] +=
                text_is(string_field(finding, "withheld"), action_names[action]);
        }
    }
}

void summary_add_line(struct summary *summary, const char *line, size_t length)
{
    const char *start = length <= SUMMARY_MAX_LINE_BYTES
                            ? memmem(line, length, record_start, strlen(record_start))
                            : NULL;

    if (!start) {
        summary->other_lines++;
        return;
    }
    /* A torn record may have a whole one glued to it. Quotes inside strings are escaped, so this
     * text can only be the start of a record. */
    for (const char *next = start; next;) {
        start = next;
        next = memmem(start + 1, (size_t)(line + length - start - 1), record_start,
                      strlen(record_start));
        json_tokener_reset(summary->tokener);
        json_object_put(summary->parsed);
        summary->parsed = json_tokener_parse_ex(summary->tokener, start,
                                                (int)((next ? next : line + length) - start));

        struct json_object *findings = field(summary->parsed, "findings", json_type_array);
        if (findings && json_object_get_int64(field(summary->parsed, "hpccheck", json_type_int)) ==
                            RECORD_FORMAT)
            count_record(summary, summary->parsed, findings);
        else
            summary->unreadable++;
    }
}

static int by_count(const void *a, const void *b)
{
    const struct tally *first = *(const struct tally *const *)a;
    const struct tally *second = *(const struct tally *const *)b;

    if (first->count != second->count)
        return first->count > second->count ? -1 : 1;
    return strcmp(first->key, second->key);
}

void summary_sort(struct summary *summary)
{
    for (enum dimension by = 0; by < DIMENSION_COUNT; by++)
        if (summary->by[by].count > 1)
            qsort(summary->by[by].items, summary->by[by].count, sizeof(struct tally *), by_count);
}
