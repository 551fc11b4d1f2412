/* Against caches that the real ldconfig writes. */
#include "elf/ldcache.h"
#include "fixtures.h"

static const char *lookup(struct span cache, const char *hwcaps, const char *name)
{
    return strings_join(test_arena, ldcache_lookup(test_arena, cache, words_of(hwcaps), name), " ");
}

static struct span make_cache(const char *format)
{
    struct span cache = {0};

    fixtures_make(text_format(test_arena,
                              "for f in libx.so.{1,2,10} libx1.so libx-a.so libxy.so "
                              "glibc-hwcaps/{v2,v3}/libx.so.2; do lib r/opt/$f; done\n"
                              "mkdir r/etc; echo /opt >r/etc/ld.so.conf; ldconfig -r r -c %s",
                              format));
    cache.bytes = fixtures_read("r/etc/ld.so.cache", &cache.size);
    return cache;
}

static const char *const formats[] = {"new", "compat"};

TEST_ROWS(finds_each_name, formats)
{
    const struct span cache = make_cache(*row);
    const struct strings names =
        words_of("libx.so.1 libx.so.2 libx.so.10 libx1.so libx-a.so libxy.so");

    for (size_t i = 0; i < names.count; i++)
        assert_text(lookup(cache, "", names.items[i]),
                    text_format(test_arena, "/opt/%s", names.items[i]));
    assert_text(lookup(cache, "", "libx.so"), "");
    assert_text(lookup(cache, "", ""), "");
}

/* This header came with glibc-hwcaps. */
#ifdef HAVE_SYS_PLATFORM_X86_H
TEST(prefers_the_best_hwcaps_that_the_processor_has)
{
    const struct span cache = make_cache("new");

    assert_text(lookup(cache, "v4 v3 v2", "libx.so.2"),
                "/opt/glibc-hwcaps/v3/libx.so.2 /opt/glibc-hwcaps/v2/libx.so.2 /opt/libx.so.2");
    assert_text(lookup(cache, "v2", "libx.so.2"), "/opt/glibc-hwcaps/v2/libx.so.2 /opt/libx.so.2");
}
#endif

TEST(a_cut_cache_lists_the_right_file_or_none)
{
    const struct span cache = make_cache("new");

    for (size_t cut = 0; cut < cache.size; cut++) {
        const struct span start = {memcpy(arena_alloc(test_arena, cut), cache.bytes, cut), cut};
        const char *found = lookup(start, "", "libx.so.1");
        ck_assert_msg(!*found || text_is(found, "/opt/libx.so.1"), "%zu: %s", cut, found);
    }
}

TEST(finds_all_that_ldconfig_lists_for_this_machine)
{
    const struct text listing =
        fixtures_make("ldconfig -p | sed -nE '/hwcap/d; s/^\\t([^ ]+) .* => /\\1 /p'");
    const struct strings words = strings_split(test_arena, text_string(&listing), " \n");
    struct span cache = {0};

    cache.bytes = fixtures_read("/etc/ld.so.cache", &cache.size);
    ck_assert_uint_gt(words.count, 0);
    for (size_t i = 0; i + 1 < words.count; i += 2)
        assert_has(lookup(cache, "", words.items[i]), words.items[i + 1]);
}
