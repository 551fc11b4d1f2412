/* A log, as `hpccheck summary` reads it. */
#include "output/summary.h"
#include "../fuzz.h"

void fuzz(struct arena *arena, const struct input *input)
{
    struct summary *summary = summary_new(arena);
    uint64_t lines = 0;
    uint64_t by_user = 0;

    for (size_t at = 0, length = 0; at < input->bytes.size; at += length + 1, lines++) {
        const char *line = input->bytes.bytes + at;
        const char *end = memchr(line, '\n', input->bytes.size - at);
        length = end ? (size_t)(end - line) : input->bytes.size - at;
        summary_add_line(summary, line, length);
    }
    summary_sort(summary);
    for (size_t i = 0; i < summary->by[BY_USER].count; i++)
        by_user += summary->by[BY_USER].items[i]->count;
    assert(by_user == summary->records);
    assert(summary->records + summary->unreadable + summary->other_lines >= lines);
}
