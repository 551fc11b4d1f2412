#include <errno.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/env.h"
#include "base/file.h"
#include "base/index.h"
#include "base/number.h"
#include "base/quote.h"
#include "unit.h"

static void note_release(void *guard)
{
    unsigned **counter = guard;

    ++**counter;
}

static void overflow(struct arena *arena, void *counter)
{
    *(void **)arena_guard(arena, sizeof counter, note_release) = counter;
    arena_array(arena, SIZE_MAX / 2, 4);
    ck_abort_msg("the work went on");
}

TEST(running_out_of_memory_abandons_the_work_and_releases_it)
{
    unsigned released = 0;

    ck_assert(!arena_run(overflow, &released));
    ck_assert_uint_eq(released, 1);
}

TEST(allocations_of_any_size_are_zeroed_aligned_and_apart)
{
    static const size_t lengths[] = {0, 1, 17, 100000, 3, 200001, 5000000, 0, 262144, 1};
    unsigned char *blocks[COUNT_OF(lengths)];
    size_t wrong = 0;

    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        blocks[i] = arena_alloc(test_arena, lengths[i]);
        ck_assert_uint_eq((uintptr_t)blocks[i] % _Alignof(max_align_t), 0);
        for (size_t j = 0; j < lengths[i]; j++)
            blocks[i][j] += (unsigned char)(i + 1);
    }
    for (size_t i = 0; i < COUNT_OF(lengths); i++)
        for (size_t j = 0; j < lengths[i]; j++)
            wrong += blocks[i][j] != i + 1;
    ck_assert_uint_eq(wrong, 0);
}

TEST(a_list_ends_in_null_at_every_length)
{
    struct strings list = {0};

    for (size_t i = 0; i < 70; i++) {
        strings_add(test_arena, &list, text_format(test_arena, "%zu", i));
        ck_assert(!list.items[list.count] && text_is(list.items[0], "0"));
    }
    ck_assert(strings_has(list, "69") && !strings_has(strings_from(list, 1), "0"));
    ck_assert_uint_eq(strings_from(list, 70).count, 0);
}

TEST(text_is_split_and_compared)
{
    assert_text(strings_join(test_arena, strings_split(test_arena, ":a;;b:", ":;"), "|"), "a|b");
    assert_text(strings_join(test_arena, strings_fields(test_arena, ":a;;b:", ":;"), "|"),
                "|a||b|");
    assert_text(text_trim(test_arena, " \t a b\r\n"), "a b");
    assert_text(text_trim(test_arena, " \n"), "");
    ck_assert(text_among("bc", "a bc d") && !text_among("b", "a bc") && !text_among("", "a  b"));
    ck_assert(!text_among("a bc", "a bc") && text_among_folded("BC", "a bc"));
    ck_assert(text_is_name("PMI_Mismatch", "pmi-mismatch") && !text_is_name("pmi", "pmi-mismatch"));
    ck_assert(text_ends("a.so", ".so") && !text_ends("so", ".so") && !text_starts(NULL, ""));
    ck_assert(!text_is(NULL, NULL) && !text_among(NULL, "a") && !text_is_name(NULL, "a"));
}

TEST(variables_match_by_their_whole_name)
{
    const struct strings env = words_of("AB=1 A=2=3 A=4 E= BARE");

    assert_text(env_get(env, "A"), "2=3");
    assert_text(env_get(env, "E"), "");
    ck_assert(!env_value(env, "E") && !env_get(env, "BARE") && !env_get(env_view(NULL), "A"));
    assert_text(strings_join(test_arena, env_with(test_arena, env, "A", "5"), " "),
                "AB=1 E= BARE A=5");
    ck_assert(!env_get(env_with(test_arena, env, "A", NULL), "A"));
    assert_text(strings_join(test_arena, env_names_starting(test_arena, env, "AB"), " "), "AB");
}

TEST(an_index_keeps_the_first_value)
{
    struct index *index = index_new(test_arena);
    int values[2] = {0};

    index_put(index, "a", &values[0]);
    index_put(index, "a", &values[1]);
    ck_assert(index_get(index, "a") == &values[0] && !index_get(index, "b"));
}

TEST(an_index_finds_every_key_as_it_grows)
{
    struct index *index = index_new(test_arena);

    for (size_t i = 0; i < 5000; i++) {
        char *key = text_format(test_arena, "lib%zu.so", i);
        ck_assert(!index_get(index, key));
        index_put(index, key, key);
    }
    for (size_t i = 0; i < 5000; i++) {
        const char *key = text_format(test_arena, "lib%zu.so", i);
        assert_text(index_get(index, key), key);
    }
}

static const struct {
    const char *text;
    uint64_t bytes;
    /* NULL if it is no size. */
    const char *shown;
} sizes[] = {
    {"0", 0, "0 bytes"},
    {"1023", 1023, "1023 bytes"},
    {"64k", 64 * KIB, "64 KiB"},
    {"64MB", 64 * MIB, "64 MiB"},
    {"1.5 GiB", 3 * GIB / 2, "1.5 GiB"},
    {".5M", MIB / 2, "512 KiB"},
    {"67108863", 64 * MIB - 1, "63.9 MiB"},
    {"15.5E", (GIB * GIB / 2) * 31, "15.5 EiB"},
    {"Unlimited", UNLIMITED, "unlimited"},
    {"16E"},
    {"18446744073709551616"},
    {""},
    {"-1"},
    {"M"},
    {"1.M"},
    {"1,5G"},
    {"1e3"},
    {"0x10"},
    {"64 MiBs"},
};

TEST_ROWS(sizes_are_read_and_shown, sizes)
{
    uint64_t bytes = 0;

    ck_assert_msg(size_parse(row->text, &bytes) == (row->shown != NULL), "%s", row->text);
    ck_assert_uint_eq(bytes, row->bytes);
    if (row->shown)
        assert_text(size_text(test_arena, bytes), row->shown);
}

TEST(arithmetic_never_wraps)
{
    ck_assert(number_times(4 * GIB, 4 * GIB) == UNLIMITED && number_times(UNLIMITED, 0) == 0);
    ck_assert(number_plus(UNLIMITED - 1, 2) == UNLIMITED && number_power_of_two(64) == UNLIMITED);
    ck_assert(number_or("18446744073709551615", 7) == UINT64_MAX);
    ck_assert(number_or("18446744073709551616", 7) == 7 && number_or("1 ", 7) == 7);
    ck_assert(number32_or("4294967295", 7) == UINT32_MAX && number32_or("4294967296", 7) == 7);
}

TEST(a_deadline_that_has_passed_leaves_no_time)
{
    const struct timespec none = clock_left(clock_after_ms(-1));

    ck_assert(none.tv_sec == 0 && none.tv_nsec == 0);
    ck_assert_int_gt(clock_left(clock_after_ms(1000000)).tv_sec, 800);
}

static const struct {
    const char *raw;
    const char *visible;
    const char *word;
} quotes[] = {
    {"--a=b,c", "--a=b,c", "--a=b,c"},
    {"", "", "''"},
    {"=ls", "=ls", "'=ls'"},
    {"it's $x", "it's $x", "'it'\\''s $x'"},
    {"\xc3\xa9", "\xc3\xa9", "'\xc3\xa9'"},
    {"a\n'\\", "a\\n'\\", "$'a\\n\\'\\\\'"},
    {"\033[2J", "\\x1b[2J", "$'\\x1b[2J'"},
    /* A C1 control, an overlong slash, a surrogate, a line separator and a cut character. */
    {"\xc2\x9b", "\\xc2\\x9b", "$'\\xc2\\x9b'"},
    {"\xc0\xaf", "\\xc0\\xaf", "$'\\xc0\\xaf'"},
    {"\xed\xa0\x80", "\\xed\\xa0\\x80", "$'\\xed\\xa0\\x80'"},
    {"\xe2\x80\xa8", "\\xe2\\x80\\xa8", "$'\\xe2\\x80\\xa8'"},
    {"\xf0\x9f", "\\xf0\\x9f", "$'\\xf0\\x9f'"},
};

TEST_ROWS(any_bytes_are_safe_to_show_and_paste, quotes)
{
    assert_text(quote_visible(test_arena, row->raw), row->visible);
    assert_text(quote_word(test_arena, row->raw), row->word);
    assert_text(shell_split(row->word).items[0], row->raw);
}

TEST(a_long_text_is_cut_between_characters)
{
    assert_text(quote_brief(test_arena, "a\xc3\xa9z", 2), "a\xc3\xa9...");
    assert_text(quote_brief(test_arena, "ab", 2), "ab");
}

TEST(reads_are_bounded_and_never_wait)
{
    struct file file;

    put_file("long", repeated("x", 40000));
    ck_assert(file_read(test_arena, "long", 40000, &file) && strlen(file.bytes) == 40000);
    ck_assert(!file_read(test_arena, "long", 39999, &file) && errno == EFBIG);
    ck_assert(file_read_start(test_arena, "long", 2, &file) && text_is(file.bytes, "xx"));
    ck_assert(mkfifo("fifo", 0600) == 0 && !file_text(test_arena, "fifo", 9) && errno == EINVAL);
    ck_assert(!file_map(test_arena, "/dev/zero", &file) && errno == EINVAL);
    ck_assert(!file_text(test_arena, ".", 9) && errno == EISDIR);
    assert_has(file_text(test_arena, "/proc/self/status", MIB), "Pid:");
}

TEST(reading_keeps_no_descriptor)
{
    const int lowest = dup(0);
    struct strings names;
    struct file file;

    close(lowest);
    put_file("d/mlx5_10", "x");
    put_file("d/mlx5_2", "");
    ck_assert(file_map(test_arena, "d/mlx5_10", &file) && file.bytes[0] == 'x');
    ck_assert(file_list(test_arena, "d", &names) && !file_text(test_arena, "d", 1));
    assert_text(strings_join(test_arena, names, " "), "mlx5_2 mlx5_10");
    ck_assert_int_eq(dup(0), lowest);
}

TEST(paths_are_taken_apart_and_joined)
{
    assert_text(path_directory(test_arena, "a"), ".");
    assert_text(path_directory(test_arena, "/a"), "/");
    assert_text(path_directory(test_arena, "a/b/c"), "a/b");
    assert_text(path_base("a/b"), "b");
    assert_text(path_from(test_arena, "/", "a"), "/a");
    assert_text(path_from(test_arena, "d", "/a"), "/a");
    assert_text(path_from(test_arena, NULL, "a"), "a");
    assert_text(path_real(test_arena, "none/.."), "none/..");
}
