#include "slurm/multiprog.h"

#include <inttypes.h>
#include <string.h>

#include "base/number.h"

static const char blanks[] = " \t\r\v\f";

/* How far to look for a rank that no earlier line has taken. */
enum {
    MAX_RANKS_TRIED = 4096
};

/* Reads "3", "3-5" or "*", and the comma after it. */
static bool take_range(const char **cursor, uint64_t *low, uint64_t *high)
{
    if (text_is(*cursor, "*")) {
        *low = 0;
        *high = UINT32_MAX;
        ++*cursor;
        return true;
    }
    if (!number_take(cursor, low))
        return false;
    *high = *low;
    if (**cursor == '-') {
        ++*cursor;
        if (!number_take(cursor, high))
            return false;
    }
    *cursor += **cursor == ',';
    return *low <= *high && *high <= UINT32_MAX;
}

static bool ranks_are_valid(const char *ranks)
{
    uint64_t low = 0;
    uint64_t high = 0;

    while (*ranks)
        if (!take_range(&ranks, &low, &high))
            return false;
    return true;
}

bool multiprog_parse(struct arena *arena, const char *text, struct multiprog *file)
{
    const struct strings lines = strings_split(arena, text, "\n");

    *file = (struct multiprog){0};
    for (size_t i = 0; i < lines.count; i++) {
        struct text joined = {.arena = arena};
        for (; text_ends(lines.items[i], "\\") && i + 1 < lines.count; i++)
            text_add_bytes(&joined, lines.items[i], strlen(lines.items[i]) - 1);
        text_add(&joined, lines.items[i]);

        const char *line = text_trim(arena, text_string(&joined));
        if (*line == '#' || *line == '\0')
            continue;
        const size_t length = strcspn(line, blanks);
        const char *ranks = text_slice(arena, line, length);
        if (line[length] == '\0' || !ranks_are_valid(ranks))
            return false;
        file->lines = arena_grow(arena, file->lines, file->count, sizeof *file->lines);
        file->lines[file->count++] = (struct multiprog_line){ranks, line + length};
    }
    return file->count > 0;
}

const struct multiprog_line *multiprog_line_for(const struct multiprog *file, uint32_t rank,
                                                uint32_t *offset)
{
    for (size_t i = 0; i < file->count; i++) {
        const char *ranks = file->lines[i].ranks;
        uint64_t before = 0;
        uint64_t low = 0;
        uint64_t high = 0;
        while (take_range(&ranks, &low, &high)) {
            if (rank >= low && rank <= high) {
                *offset = (uint32_t)(before + rank - low);
                return &file->lines[i];
            }
            before += high - low + 1;
        }
    }
    return NULL;
}

size_t multiprog_first_ranks(const struct multiprog *file, const struct multiprog_line *line,
                             uint32_t tasks, uint32_t *ranks, size_t most)
{
    const char *ranges = line->ranks;
    size_t count = 0;
    unsigned tried = 0;
    uint32_t offset = 0;
    uint64_t low = 0;
    uint64_t high = 0;

    while (count < most && take_range(&ranges, &low, &high))
        for (; low <= high && low < tasks && count < most && tried++ < MAX_RANKS_TRIED; low++)
            if (multiprog_line_for(file, (uint32_t)low, &offset) == line)
                ranks[count++] = (uint32_t)low;
    return count;
}

/* Slurm knows only single quotes, backslashes, %t and %o. NULL if a quote is not closed. */
static const char *take_word(const char *at, uint32_t rank, uint32_t offset, struct text *word)
{
    while (*at && !strchr(blanks, *at)) {
        if (*at == '\'') {
            const char *end = strchr(at + 1, '\'');
            if (!end)
                return NULL;
            text_add_bytes(word, at + 1, (size_t)(end - at - 1));
            at = end + 1;
        } else if (*at == '%' && at[1]) {
            if (at[1] == 't' || at[1] == 'o')
                text_addf(word, "%" PRIu32, at[1] == 't' ? rank : offset);
            at += 2;
        } else {
            at += *at == '\\' && at[1];
            text_add_bytes(word, at++, 1);
        }
    }
    return at;
}

struct strings multiprog_argv(struct arena *arena, const struct multiprog *file, uint32_t rank,
                              struct strings extra)
{
    uint32_t offset = 0;
    const struct multiprog_line *line = multiprog_line_for(file, rank, &offset);
    struct strings argv = {0};

    for (const char *at = line ? line->command : ""; *at;) {
        struct text word = {.arena = arena};
        at = take_word(at + strspn(at, blanks), rank, offset, &word);
        if (!at)
            return (struct strings){0};
        strings_add(arena, &argv, text_string(&word));
    }
    for (size_t i = 0; i < extra.count && argv.count > 0; i++)
        strings_add(arena, &argv, extra.items[i]);
    return argv;
}
