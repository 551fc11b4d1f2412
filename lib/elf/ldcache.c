#include "elf/ldcache.h"

#include <string.h>

#include "base/file.h"

static const char old_magic[] = "ld.so-1.7.0";
static const char magic[] = "glibc-ld.so.cache1.1";

enum {
    OLD_COUNT_AT = 12,
    OLD_HEADER_BYTES = 16,
    OLD_ENTRY_BYTES = 12,
    COUNT_AT = 20,
    HEADER_BYTES = 48,
    /* A name has an entry for each architecture and hwcaps directory; no real one has more. */
    MAX_ENTRIES_PER_NAME = 64,
};

struct entry {
    int32_t flags;
    uint32_t name;
    uint32_t path;
    uint32_t unused;
    uint64_t hwcap;
};

static bool begins(struct span cache, const char *prefix, size_t header_bytes)
{
    return cache.size >= header_bytes && memcmp(cache.bytes, prefix, strlen(prefix)) == 0;
}

static size_t word_at(struct span cache, size_t offset)
{
    uint32_t word = 0;

    memcpy(&word, cache.bytes + offset, sizeof word);
    return word;
}

/* Before glibc 2.32, a table in an older format comes first. */
static struct span current_table(struct span cache)
{
    if (begins(cache, old_magic, OLD_HEADER_BYTES)) {
        const uint64_t end =
            OLD_HEADER_BYTES + (uint64_t)word_at(cache, OLD_COUNT_AT) * OLD_ENTRY_BYTES;
        const uint64_t start = (end + 7) / 8 * 8;
        if (start > cache.size)
            return (struct span){0};
        cache = (struct span){cache.bytes + start, cache.size - start};
    }
    return begins(cache, magic, HEADER_BYTES) ? cache : (struct span){0};
}

static struct entry entry_at(struct span cache, size_t index)
{
    struct entry entry;

    memcpy(&entry, cache.bytes + HEADER_BYTES + index * sizeof entry, sizeof entry);
    return entry;
}

static const char *string_at(struct span cache, uint32_t offset)
{
    if (offset >= cache.size || !memchr(cache.bytes + offset, '\0', cache.size - offset))
        return "";
    return cache.bytes + offset;
}

/* ldconfig's order: a run of digits counts as a number, and above any other character. */
static int compare_names(const char *a, const char *b)
{
    static const char digits[] = "0123456789";

    while (*a || *b) {
        const bool a_digit = *a >= '0' && *a <= '9';
        const bool b_digit = *b >= '0' && *b <= '9';
        if (a_digit != b_digit)
            return a_digit ? 1 : -1;
        if (!a_digit) {
            if (*a != *b)
                return *a - *b;
            a++;
            b++;
            continue;
        }
        a += strspn(a, "0");
        b += strspn(b, "0");
        const size_t a_length = strspn(a, digits);
        const size_t b_length = strspn(b, digits);
        if (a_length != b_length)
            return a_length > b_length ? 1 : -1;
        const int order = strncmp(a, b, a_length);
        if (order != 0)
            return order;
        a += a_length;
        b += b_length;
    }
    return 0;
}

/* Entries run from the highest name to the lowest. */
static size_t first_entry_for(struct span cache, size_t count, const char *name)
{
    size_t low = 0;

    while (low < count) {
        const size_t middle = low + (count - low) / 2;
        if (compare_names(string_at(cache, entry_at(cache, middle).name), name) > 0)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

/* 0 if the table is damaged. */
static size_t entry_count(struct span table)
{
    const size_t count = table.bytes ? word_at(table, COUNT_AT) : 0;

    return count > 0 && count <= (table.size - HEADER_BYTES) / sizeof(struct entry) ? count : 0;
}

bool ldcache_is_plain(struct span cache, const char *name)
{
    cache = current_table(cache);

    const size_t count = entry_count(cache);
    for (size_t i = first_entry_for(cache, count, name); i < count; i++) {
        const struct entry entry = entry_at(cache, i);
        if (compare_names(string_at(cache, entry.name), name) != 0)
            break;
        if (entry.hwcap != 0)
            return false;
    }
    return count > 0;
}

struct strings ldcache_lookup(struct arena *arena, struct span cache, struct strings hwcaps,
                              const char *name)
{
    struct strings paths = {0};

    cache = current_table(cache);

    const size_t count = entry_count(cache);
    const size_t first = first_entry_for(cache, count, name);
    for (size_t level = 0; level <= hwcaps.count; level++) {
        for (size_t i = first; i < count && i < first + MAX_ENTRIES_PER_NAME; i++) {
            const struct entry entry = entry_at(cache, i);
            const char *path = string_at(cache, entry.path);
            if (compare_names(string_at(cache, entry.name), name) != 0)
                break;
            if (level == hwcaps.count
                    ? entry.hwcap == 0
                    : entry.hwcap != 0 &&
                          text_is(path_base(path_directory(arena, path)), hwcaps.items[level]))
                strings_add(arena, &paths, path);
        }
    }
    return paths;
}
