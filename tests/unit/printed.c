/* Finding the catalogue's texts in any bytes, and choosing among them. */
#include <fcntl.h>
#include <unistd.h>

#include "printed/causes.h"
#include "rules/check.h"
#include "unit.h"

#define SLOTS "not enough slots available"
#define MISSING "./a: error while loading shared libraries: liba.so"
#define NOTICE "A requested component was not found"
#define EFFECT "*** An error occurred in MPI_Init"

static const struct printed *read_whole(const char *path)
{
    struct scan *scan = scan_new(test_arena);
    const int fd = open(path, O_RDONLY);

    ck_assert(scan_stream(scan, path, fd, (struct span){"", 0}));
    close(fd);
    return printed_causes(scan);
}

static const struct printed *read_edges(const char *path, uint64_t from)
{
    struct scan *scan = scan_new(test_arena);

    scan_edges(scan, path, from);
    return printed_causes(scan);
}

/* As "ID:LINE ID:LINE". */
static const char *listed(const struct printed *printed)
{
    struct strings list = {0};

    for (size_t i = 0; i < printed->count; i++)
        strings_add(test_arena, &list,
                    text_format(test_arena, "%s:%" PRIu64, printed->lines[i]->text->id,
                                printed->lines[i]->number));
    return strings_join(test_arena, list, " ");
}

TEST(each_entry_is_complete_and_found)
{
    const struct catalogue *catalogue = catalogue_new(test_arena);

    for (size_t i = 0; i < catalogue->count; i++) {
        const struct failure_text *text = catalogue->texts[i];
        const char *phrase = catalogue->phrases.items[i];
        struct scan *scan = scan_new(test_arena);
        ck_assert(!text->id || (check_find(text->id) < CHECK_COUNT && text->cause && text->cure));
        ck_assert(!text->needs || strings_has(catalogue->phrases, text->needs));
        put_file("log", text_format(test_arena, "%s %s", text->with ? text->with : "", phrase));
        scan_edges(scan, "log", 0);
        ck_assert_msg(scan_find(scan, phrase), "%s is not found", phrase);
    }
}

static const struct {
    const char *output;
    const char *found;
} outputs[] = {
    {"", ""},
    {"a\r\nb\r\n" SLOTS "\r\n", "launcher-slots:3"},
    {"not \033[1;31menough\033[0m slots available", "launcher-slots:1"},
    {"12: " MISSING "\n[1,3]<stderr>:" MISSING "\n", "program-load:1"},
    {"\xef\xbb\xbf" SLOTS, "launcher-slots:1"},
    {EFFECT "\n" MISSING "\n" SLOTS "\n", "program-load:2 launcher-slots:3"},
    {NOTICE "\n", ""},
    {NOTICE "\n" EFFECT "\n", "fabric-absent:1"},
    {EFFECT "\n", "mpi-start:1"},
    {"a: symbol lookup error: a: undefined symbol: ompi_x\n", "launcher-mismatch:1"},
    {"the patient: Killed\n", ""},
    {"  found:   in the output: " SLOTS "\n", ""},
};

TEST_ROWS(causes_come_first_and_once, outputs)
{
    put_file("log", row->output);
    assert_text(listed(read_whole("log")), row->found);
}

TEST_TIMES(a_text_is_found_across_any_seam_of_the_buffer, 40)
{
    const size_t before = (64 << 10) - round;

    put_file("endless", text_format(test_arena, "%s" SLOTS "%s", repeated("x", before),
                                    repeated("y", before)));
    assert_text(listed(read_whole("endless")), "launcher-slots:1");
    put_file("lines", text_format(test_arena, "%s" SLOTS, repeated("\n", before)));
    ck_assert_uint_eq(read_whole("lines")->lines[0]->number, before + 1);
}

TEST(binary_data_is_no_obstacle)
{
    static const char bytes[] = "\0\xff\033\033[\0" SLOTS "\0\0";

    put_bytes("log", bytes, sizeof bytes);
    assert_text(read_whole("log")->lines[0]->words, SLOTS);
}

TEST(the_plugin_reads_only_the_edges_of_what_is_new)
{
    const char *filler = repeated("\n", SCAN_EDGE_BYTES);

    put_file("log", text_format(test_arena, SLOTS "%s" MISSING "%s", filler, filler));
    assert_text(listed(read_edges("log", 0)), "launcher-slots:0");
    assert_text(listed(read_edges("log", SCAN_EDGE_BYTES)), "program-load:0");
    assert_text(listed(read_edges("/dev/zero", 0)), "");
}

TEST(the_plugin_does_not_repeat_itself)
{
    put_file("log", MISSING "\nhpccheck: warning [inherited-setting]: x\n" SLOTS "\n");
    assert_text(listed(read_edges("log", 0)), "launcher-slots:0");
    put_file("log", "hpccheck: warning [program-load]: x\n" MISSING "\n");
    assert_text(listed(read_edges("log", 0)), "");
}
