#include "elf/marks.h"

#include <string.h>

#include "base/bounds.h"
#include "base/file.h"
#include "base/number.h"

/* An MPI library has megabytes of constants, and memmem() would read them once for each of some
 * forty marks. Instead we sample PIECE_BYTES bytes at every STRIDE bytes. Wherever a mark stands,
 * one sample is among its last STRIDE pieces. The last pieces are used because marks share their
 * beginnings with many other strings.
 *
 * Nearly all samples are no piece, so a filter dismisses them a block at a time. */
enum {
    PIECE_BYTES = 4,
    STRIDE = 3,
    BLOCK_BYTES = 8 * STRIDE,
    FILTER_BITS = 15,
    CHAIN_BITS = 8,
    /* A processor does not fetch ahead by itself across the end of a page. */
    PREFETCH_BYTES = 2048,
    MAX_WORD_BYTES = 64,
};

struct piece {
    uint32_t value;
    size_t mark;
    size_t offset;
    /* The next piece with the same short hash, counted from one; 0 if there is none. */
    uint16_t next;
};

struct mark_set {
    struct strings marks;
    struct piece *pieces;
    /* For each short hash, its first piece, counted from one. */
    uint16_t first[1 << CHAIN_BITS];
    /* For each long hash, whether any piece has it. */
    bool filter[1 << FILTER_BITS];
};

static uint32_t piece_at(const char *at)
{
    uint32_t value = 0;

    memcpy(&value, at, PIECE_BYTES);
    return value;
}

/* Knuth's multiplicative hash. */
static uint32_t hash_of(uint32_t piece, unsigned bits)
{
    return piece * 2654435761U >> (32 - bits);
}

const struct mark_set *mark_set_new(struct arena *arena, struct strings strings)
{
    struct mark_set *set = arena_alloc(arena, sizeof *set);
    uint16_t count = 0;

    set->marks = strings;
    set->pieces = arena_array(arena, strings.count * STRIDE, sizeof *set->pieces);
    for (size_t i = 0; i < strings.count; i++) {
        for (size_t back = 0; back < STRIDE; back++) {
            const size_t offset = strlen(strings.items[i]) - PIECE_BYTES - back;
            const uint32_t value = piece_at(strings.items[i] + offset);
            uint16_t *first = &set->first[hash_of(value, CHAIN_BITS)];
            set->pieces[count++] = (struct piece){value, i, offset, *first};
            *first = count;
            set->filter[hash_of(value, FILTER_BITS)] = true;
        }
    }
    return set;
}

struct marks marks_new(struct arena *arena, const struct mark_set *set)
{
    return (struct marks){set, arena_array(arena, set->marks.count, sizeof(struct span))};
}

/* Notes every mark that has a piece at `at`, and that really stands there. */
static void compare_marks(struct marks *marks, struct span bytes, size_t at)
{
    const struct mark_set *set = marks->set;
    const uint32_t value = piece_at(bytes.bytes + at);

    for (uint16_t i = set->first[hash_of(value, CHAIN_BITS)]; i > 0; i = set->pieces[i - 1].next) {
        const struct piece *piece = &set->pieces[i - 1];
        const char *mark = set->marks.items[piece->mark];
        if (piece->value != value || at < piece->offset || marks->found[piece->mark].bytes)
            continue;
        const struct span rest = {bytes.bytes + at - piece->offset,
                                  bytes.size - at + piece->offset};
        if (strlen(mark) <= rest.size && memcmp(rest.bytes, mark, strlen(mark)) == 0)
            marks->found[piece->mark] = rest;
    }
}

static bool may_be_piece(const struct mark_set *set, const char *at)
{
    return set->filter[hash_of(piece_at(at), FILTER_BITS)];
}

/* Unrolled, this has no branch that the processor could mispredict. */
static bool block_may_hold_piece(const struct mark_set *set, const char *block)
{
    bool may = false;

#pragma GCC unroll 8
    for (size_t at = 0; at < BLOCK_BYTES; at += STRIDE)
        may |= may_be_piece(set, block + at);
    return may;
}

/* Takes the samples that start from `from` up to `to`. A mark may reach beyond those. */
static void sample(struct marks *marks, struct span bytes, size_t from, size_t to)
{
    const struct mark_set *set = marks->set;
    const size_t end = bytes.size < PIECE_BYTES ? 0 : number_min(to, bytes.size - PIECE_BYTES + 1);

    for (size_t block = from; block < end; block += BLOCK_BYTES) {
        const size_t block_end = block + BLOCK_BYTES;
        __builtin_prefetch(bytes.bytes + number_min(block + PREFETCH_BYTES, end));
        if (block_end <= end && !block_may_hold_piece(set, bytes.bytes + block))
            continue;
        for (size_t at = block; at < block_end && at < end; at += STRIDE)
            if (may_be_piece(set, bytes.bytes + at))
                compare_marks(marks, bytes, at);
    }
}

void marks_scan(struct marks *marks, struct span bytes)
{
    if (bytes.size <= MAX_SECTION_BYTES)
        sample(marks, bytes, 0, bytes.size);
}

void marks_scan_mapped(struct marks *marks, struct span bytes)
{
    if (bytes.size > MAX_SECTION_BYTES)
        return;
    for (size_t from = 0; from < bytes.size; from += FILE_WINDOW_BYTES) {
        sample(marks, bytes, from, from + FILE_WINDOW_BYTES);
        file_drop_pages(bytes.bytes + from, number_min(bytes.size - from, FILE_WINDOW_BYTES));
    }
}

struct span marks_find(const struct marks *marks, const char *mark)
{
    for (size_t i = 0; i < marks->set->marks.count; i++)
        if (marks->found[i].bytes && text_is(marks->set->marks.items[i], mark))
            return marks->found[i];
    return (struct span){0};
}

struct span mark_find_in(struct span bytes, const char *mark)
{
    const bool readable = bytes.size > 0 && bytes.size <= MAX_SECTION_BYTES;
    const char *at = readable ? memmem(bytes.bytes, bytes.size, mark, strlen(mark)) : NULL;

    return (struct span){at, at ? bytes.size - (size_t)(at - bytes.bytes) : 0};
}

const char *mark_word(struct arena *arena, struct span found, size_t skip)
{
    size_t end = skip;

    while (end < found.size && end - skip < MAX_WORD_BYTES && found.bytes[end] > ' ')
        end++;
    return end > skip ? text_slice(arena, found.bytes + skip, end - skip) : NULL;
}
