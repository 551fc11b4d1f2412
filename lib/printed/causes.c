#include "printed/causes.h"

static bool has_effect(const struct scan *scan)
{
    for (size_t row = 0; row < scan->catalogue->count; row++)
        if (scan->found[row].text && scan->found[row].text->weight == TEXT_EFFECT)
            return true;
    return false;
}

static bool counts(const struct scan *scan, const struct printed_line *line,
                   enum text_weight weight)
{
    const struct failure_text *text = line->text;

    if (!text || !text->id || text->weight != weight)
        return false;
    return weight != TEXT_NOTICE ||
           (text->needs ? scan_find(scan, text->needs) != NULL : has_effect(scan));
}

/* Two phrases on one line, as in "symbol lookup error: undefined symbol: ompi_", are one fault. */
static bool is_explained(const struct printed *printed, const struct printed_line *line)
{
    for (size_t i = 0; i < printed->count; i++)
        if (text_is(printed->lines[i]->text->id, line->text->id) ||
            text_is(printed->lines[i]->words, line->words))
            return true;
    return false;
}

/* On one line, the earlier runtime in the list is the more specific. */
static const struct printed_line *next_line(const struct scan *scan, const struct printed *printed,
                                            enum text_weight weight)
{
    const struct printed_line *first = NULL;

    for (const struct printed_line *line = scan->found; line < scan->found + scan->catalogue->count;
         line++)
        if (counts(scan, line, weight) && !is_explained(printed, line) &&
            (!first || (line->position < first->position && !text_is(line->words, first->words))))
            first = line;
    return first;
}

/* A message of ours below a text is about that failure, whatever its ID. */
static void drop_spoken(const struct scan *scan, struct printed *printed)
{
    size_t kept = 0;

    for (size_t i = 0; i < printed->count; i++)
        if (printed->lines[i]->position >= scan->last_spoken &&
            !strings_has(scan->spoken_of, printed->lines[i]->text->id))
            printed->lines[kept++] = printed->lines[i];
    printed->count = kept;
}

const struct printed *printed_causes(const struct scan *scan)
{
    struct printed *printed = arena_alloc(scan->arena, sizeof *printed);

    printed->lines =
        arena_array(scan->arena, scan->catalogue->count, sizeof(struct printed_line *));
    for (enum text_weight weight = 0; weight < TEXT_WEIGHTS && printed->count == 0; weight++) {
        for (const struct printed_line *line = NULL; (line = next_line(scan, printed, weight));)
            printed->lines[printed->count++] = line;
        printed->names_cause = weight <= TEXT_NOTICE;
    }
    printed->is_garbled = scan_find(scan, "show_help.c at line");
    drop_spoken(scan, printed);
    return printed;
}
