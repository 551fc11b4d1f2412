#include <link.h>

#include "fixtures.h"

static struct object *parse(const char *path)
{
    struct object *object = arena_alloc(test_arena, sizeof *object);
    struct span bytes = {0};

    bytes.bytes = fixtures_read(path, &bytes.size);
    ck_assert_int_eq(object_parse(test_arena, bytes, object), OBJECT_OK);
    return object;
}

static const char *const hash_styles[] = {"gnu", "sysv", "both"};

TEST_ROWS(symbols_are_found_with_any_hash, hash_styles)
{
    fixtures_make(text_format(test_arena,
                              "CODE='int need(void); __attribute__((weak)) int may(void);"
                              "const char version[] = \"4.1.4\"; static int hidden(void) "
                              "{ return need() + may(); } int offer(void) { return hidden(); }'\n"
                              "lib x.so -Wl,--hash-style=%s; cp x.so y.so; strip y.so",
                              *row));

    const struct object *object = parse("x.so");
    assert_text(object->soname, "x.so");
    ck_assert(!object_import(object, "need")->weak && object_import(object, "may")->weak);
    ck_assert(!object_import(object, "offer") && !object_import(object, "nee"));
    ck_assert(object_exports(object, "offer") && !object_exports(object, "need"));
    ck_assert(object_holds(object, "hidden") && !object_exports(object, "hidden"));
    assert_text(object_string(test_arena, object, "version"), "4.1.4");
    ck_assert(!object_string(test_arena, object, "need"));
    ck_assert(object_section(object, ".rodata").size >= 6 && !object_section(object, ".no").size);
    ck_assert(!object_is_stripped(object) && object_is_stripped(parse("y.so")));
    ck_assert(!object_holds(parse("y.so"), "hidden"));
#if defined(__x86_64__) || defined(__aarch64__)
    ck_assert(object_calls(object, "hidden") && !object_calls(object, "main"));
#endif
}

/* The linker puts these imports among the hashed symbols, or hashes nothing at all. */
static const char *const odd_importers[] = {
    "CODE='int need(void); int (*get(void))(void) { return need; }' exe x -fno-pic -no-pie ./n.so",
    "CODE='int need(void); int f(void) { return need(); }' lib x -fvisibility=hidden",
};

TEST_ROWS(imports_are_found_wherever_they_lie, odd_importers)
{
    fixtures_make("CODE='int need(void) { return 0; }' lib n.so");
    fixtures_make(*row);
    ck_assert(object_import(parse("x"), "need") && !object_exports(parse("x"), "need"));
}

TEST(a_file_cut_anywhere_is_rejected)
{
    size_t size = 0;

    fixtures_make("exe app");
    const char *bytes = fixtures_read("app", &size);
    for (size_t cut = 0; cut < size; cut += 13) {
        struct object object = {0};
        const struct span start = {memcpy(arena_alloc(test_arena, cut), bytes, cut), cut};
        ck_assert_int_ne(object_parse(test_arena, start, &object), OBJECT_OK);
    }
}

/* patchelf leaves such files. Here the first segment is split at each place in turn. */
TEST(a_table_may_run_on_into_the_next_segment)
{
    size_t size = 0;

    fixtures_make("CODE='int need(void); int offer(void) { return need(); }' lib x.so");
    char *bytes = fixtures_read("x.so", &size);
    const ElfW(Ehdr) *header = (const void *)bytes;
    ElfW(Phdr) *first = (void *)(bytes + header->e_phoff);
    ElfW(Phdr) *spare = first + header->e_phnum - 1;
    const ElfW(Phdr) whole = *first;

    ck_assert(whole.p_type == PT_LOAD && spare->p_type != PT_LOAD && spare->p_type != PT_DYNAMIC);
    for (size_t split = 8; split < whole.p_filesz && split < 4096; split += 8) {
        struct object object = {0};
        *spare = whole;
        first->p_filesz = split;
        spare->p_offset += split;
        spare->p_vaddr += split;
        spare->p_filesz -= split;
        ck_assert_int_eq(object_parse(test_arena, (struct span){bytes, size}, &object), OBJECT_OK);
        ck_assert(object_import(&object, "need") && object_exports(&object, "offer"));
    }
}
