/* What every check's and every runtime's descriptor must have. */
#include "base/file.h"
#include "elf/marks.h"
#include "printed/catalogue.h"
#include "program/runtime.h"
#include "rules/check.h"
#include "unit.h"

static bool catalogue_has(enum check_id id)
{
    const struct catalogue *catalogue = catalogue_new(test_arena);

    for (size_t i = 0; i < catalogue->count; i++)
        if (text_is(catalogue->texts[i]->id, checks[id]->id))
            return true;
    return false;
}

TEST_TIMES(a_check_has_the_id_of_its_line_in_the_list_and_all_its_prose, CHECK_COUNT)
{
    const struct check *check = checks[round];

    assert_text(check->id, check_id_text(test_arena, (enum check_id)round));
    ck_assert(check->run || check->after_death || check->in_srun ||
              catalogue_has((enum check_id)round));
    ck_assert(check->summary && check->when && check->action && check->cure && check->evidence);
}

TEST(a_runtime_is_either_an_mpi_or_describes_itself)
{
    for (const struct runtime *const *runtime = runtimes; *runtime; runtime++)
        ck_assert((*runtime)->name && (runtime_is_mpi(*runtime) || (*runtime)->describe ||
                                       (*runtime)->describe_python || (*runtime)->failures));
}

TEST_TIMES(every_mark_is_found_wherever_it_stands, 4)
{
    const struct strings wanted = runtime_marks(test_arena);

    for (size_t i = 0; i < wanted.count; i++) {
        const char *mark = wanted.items[i];
        const char *bytes = text_format(test_arena, "%s%s", repeated("-", round), mark);
        ck_assert_uint_ge(strlen(mark), 6);

        struct marks marks = marks_new(test_arena, mark_set_new(test_arena, wanted));
        marks_scan(&marks, (struct span){bytes, strlen(bytes) - 1});
        ck_assert(!marks_have(&marks, mark));
        marks_scan(&marks, (struct span){bytes, strlen(bytes)});
        ck_assert_ptr_eq(marks_find(&marks, mark).bytes, bytes + round);
    }
}

TEST_TIMES(every_mark_is_found_amid_other_constants, 50)
{
    const struct strings wanted = runtime_marks(test_arena);
    const struct mark_set *set = mark_set_new(test_arena, wanted);

    for (size_t i = 0; i < wanted.count; i++) {
        const char *mark = wanted.items[i];
        const char *bytes =
            text_format(test_arena, "%s%s%s", repeated("-", round), mark, repeated("-", 50));
        struct marks marks = marks_new(test_arena, set);

        marks_scan(&marks, (struct span){bytes, strlen(bytes)});
        ck_assert_ptr_eq(marks_find(&marks, mark).bytes, bytes + round);
    }
}

TEST(a_mark_is_found_across_the_windows_of_a_mapped_file)
{
    const struct strings wanted = runtime_marks(test_arena);
    const char *mark = wanted.items[0];

    for (size_t before = 0; before <= strlen(mark); before++) {
        const size_t at = FILE_WINDOW_BYTES - before;
        const char *path = text_format(test_arena, "constants-%zu", before);
        struct marks marks = marks_new(test_arena, mark_set_new(test_arena, wanted));
        struct file file;

        put_file(path, text_format(test_arena, "%s%s", repeated("-", at), mark));
        ck_assert(file_map(test_arena, path, &file));
        marks_scan_mapped(&marks, (struct span){file.bytes, file.size});
        ck_assert_ptr_eq(marks_find(&marks, mark).bytes, file.bytes + at);
        ck_assert_mem_eq(file.bytes + at, mark, strlen(mark));
    }
}
