#include "slurm/hostlist.h"

#include <inttypes.h>
#include <string.h>

#include "base/number.h"

struct strings hostlist_split(struct arena *arena, const char *list)
{
    struct strings items = {0};

    while (*list) {
        const char *end = list;
        for (bool inside = false; *end && (inside || !strchr(", \t", *end)); end++)
            inside = *end == '[' || (inside && *end != ']');
        if (end > list)
            strings_add(arena, &items, text_slice(arena, list, (size_t)(end - list)));
        list = end + (*end != '\0');
    }
    return items;
}

struct range {
    uint64_t low;
    uint64_t high;
    /* Numbers are padded with zeros to the width of the first. */
    size_t width;
};

static bool take_range(const char **cursor, struct range *range)
{
    const char *start = *cursor;

    if (!number_take(cursor, &range->low))
        return false;
    range->width = (size_t)(*cursor - start);
    range->high = range->low;
    if (**cursor == '-' && (++*cursor, !number_take(cursor, &range->high)))
        return false;
    *cursor += **cursor == ',';
    return range->low <= range->high;
}

bool hostlist_is_valid(const char *pattern)
{
    struct range range;

    for (; *pattern; pattern++) {
        if (*pattern == ']' || (*pattern == '*' && pattern[1]))
            return false;
        if (*pattern != '[')
            continue;
        pattern++;
        do {
            if (!take_range(&pattern, &range))
                return false;
        } while (*pattern != ']');
    }
    return true;
}

/* Adds one item for each number in the first bracket of `item`. False if there are too many. */
static bool expand_bracket(struct arena *arena, const char *item, struct strings *items)
{
    const char *open = strchr(item, '[');
    const char *rest = strchr(open, ']') + 1;
    struct range range;

    for (const char *at = open + 1; take_range(&at, &range);) {
        for (uint64_t number = range.low; number <= range.high; number++) {
            if (items->count >= HOSTLIST_MAX_HOSTS)
                return false;
            strings_add(arena, items,
                        text_format(arena, "%.*s%0*" PRIu64 "%s", (int)(open - item), item,
                                    (int)range.width, number, rest));
        }
    }
    return true;
}

struct strings hostlist_expand(struct arena *arena, const char *list)
{
    struct strings pending = hostlist_split(arena, list ? list : "");
    struct strings hosts = {0};

    for (size_t i = 0; i < pending.count; i++) {
        const char *item = pending.items[i];
        if (!strchr(item, '['))
            strings_add(arena, &hosts, item);
        else if (!hostlist_is_valid(item) || !expand_bracket(arena, item, &pending))
            return (struct strings){0};
    }
    return hosts;
}

/* Moves both past a bracket and the host's number. */
static bool take_number(const char **pattern, const char **host)
{
    const char *digits = *host;
    struct range range;
    uint64_t number = 0;
    bool found = false;

    if (!number_take(host, &number))
        return false;
    const size_t width = (size_t)(*host - digits);
    for (++*pattern; take_range(pattern, &range);)
        found |= number >= range.low && number <= range.high &&
                 (width == range.width || (width > range.width && digits[0] != '0'));
    *pattern += **pattern == ']';
    return found;
}

bool hostlist_matches(const char *pattern, const char *host)
{
    while (*pattern && *pattern != '*') {
        if (*pattern == '[' ? !take_number(&pattern, &host) : *pattern++ != *host++)
            return false;
    }
    return *pattern == '*' || *host == '\0';
}
