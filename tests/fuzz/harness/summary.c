/* A log, as `hpccheck summary` reads it. */
#include "summary/summary.h"
#include "../fuzz.h"
#include "summary/exemption.h"

void fuzz(struct arena *arena, const struct input *input)
{
    struct reader *reader = reader_new(arena, 0);
    uint64_t covered = 0;
    uint64_t reviewed = 0;

    for (size_t at = 0, length = 0; at < input->bytes.size; at += length + 1) {
        const char *line = input->bytes.bytes + at;
        const char *end = memchr(line, '\n', input->bytes.size - at);
        length = end ? (size_t)(end - line) : input->bytes.size - at;
        reader_add_line(reader, line, length);
    }
    reader_end_file(reader);

    const struct summary *summary = summary_make(reader);
    for (enum coverage coverage = 0; coverage < COVERAGE_COUNT; coverage++)
        covered += summary->coverage[coverage];
    for (size_t i = 0; i < summary->review.count; i++) {
        reviewed += summary->review.items[i]->count;
        assert(!strpbrk(exemption_for(arena, summary->review.items[i]->key), "\n\r,#[\\"));
    }
    assert(covered == summary->steps && summary->steps <= summary->lines.records);
    assert((summary->steps == 0) == (summary->lines.records == 0));
    assert(reviewed == summary->would_be_refused.exited_zero);
}
