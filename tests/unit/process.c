#include "process/process.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/number.h"
#include "fixtures.h"
#include "process/maps.h"
#include "process/screen.h"
#include "process/tree.h"
#include "unit.h"

static enum maps_status parse(const char *text, struct code_files *files)
{
    FILE *stream = fmemopen((char *)text, strlen(text), "r");
    const enum maps_status status = maps_parse(test_arena, stream, files);

    ck_assert_int_eq(fclose(stream), 0);
    return status;
}

TEST(maps_give_each_file_with_code_once_and_its_base)
{
    struct code_files files;

    ck_assert_int_eq(parse("1000-2000 r--p 00000000 fe:01 11   /my app\n"
                           "2000-5000 r-xp 00001000 fe:01 11   /my app\n"
                           "5000-6000 r-xp 00004000 fe:01 11   /my app\n"
                           "6000-7000 rw-p 00000000 00:00 0    [heap]\n"
                           "7000-8000 r--p 00000000 fe:01 12   /data\n"
                           "8000-9000 r-xp 00000000 fe:01 13   /gone.so (deleted)\n",
                           &files),
                     MAPS_READ);
    ck_assert_uint_eq(files.count, 1);
    assert_text(files.items[0].path, "/my app");
    ck_assert_uint_eq(files.items[0].base, 0x1000);
    ck_assert_uint_eq(files.items[0].code_bytes, 0x4000);
}

TEST(maps_are_read_up_to_the_limit_and_no_further)
{
    static const char line[] = "1000-2000 r--p 00000000 00:00 0\n";
    struct code_files files;

    ck_assert_int_eq(parse(repeated(line, MAX_MAPPINGS), &files), MAPS_READ);
    ck_assert_int_eq(parse(repeated(line, MAX_MAPPINGS + 1), &files), MAPS_TOO_MANY);
}

TEST(a_name_cannot_pass_for_the_fields_of_stat)
{
    struct process process;

    ck_assert(process_parse_stat(text_format(test_arena, "7 (a) Z 9) S%s\n", repeated(" 1", 49)),
                                 &process));
    ck_assert(!process.is_zombie);
    ck_assert_uint_eq(process.threads, 1);
    ck_assert(!process_parse_stat("7 (a) S 1 2 3\n", &process));
}

TEST(the_status_of_a_process_that_has_failed_is_read_without_collecting_it)
{
    const pid_t child = fork();
    struct process process;
    siginfo_t ended;
    int status = 0;

    if (child == 0)
        _exit(3);
    ck_assert_int_eq(waitid(P_PID, (id_t)child, &ended, WEXITED | WNOWAIT), 0);
    ck_assert(process_read(test_arena, child, &process));
    ck_assert(process_wait_status(test_arena, &process, -1, &status));
    ck_assert_int_eq(WEXITSTATUS(status), 3);
    ck_assert_int_eq(waitpid(child, NULL, 0), child);
}

static void count_visit(struct arena *arena, struct tree_entry *entry, void *context)
{
    (void)arena;
    entry->is_finished = true;
    ++*(size_t *)context;
}

TEST(a_walk_stops_at_its_limit_and_remembers_what_it_has_visited)
{
    static struct tree tree;
    pid_t children[MAX_PROCESSES + 2];
    size_t visits = 0;

    for (size_t i = 0; i < COUNT_OF(children); i++) {
        children[i] = fork();
        ck_assert_int_ge(children[i], 0);
        if (children[i] == 0)
            _exit((int)sleep(60));
    }
    tree.root = getpid();
    tree_walk(test_arena, &tree, count_visit, &visits);
    tree_walk(test_arena, &tree, count_visit, &visits);
    for (size_t i = 0; i < COUNT_OF(children); i++)
        kill(children[i], SIGKILL);
    ck_assert_uint_eq(visits, MAX_PROCESSES);
}

static struct code_file mapped(const char *name, uint64_t code_bytes)
{
    return (struct code_file){path_real(test_arena, name), name, .code_bytes = code_bytes};
}

TEST(screening_reads_the_likeliest_file_first_and_no_more_than_it_must)
{
    fixtures_make("CODE='void MPI_Init(void) {}' lib libmpi.so\n"
                  "CODE='void MPI_Init(void) {}' lib librenamed.so\n"
                  "CODE='void PMI2_Init(void) {}' lib libpmi2.so\n"
                  "lib libplain.so");

    struct code_file files[] = {mapped("librenamed.so", MIB), mapped("libpmi2.so", KIB),
                                mapped("libmpi.so", KIB), mapped("libplain.so", MIB)};
    const struct screened_process process = {getpid(), "/app", {files, COUNT_OF(files)}};
    struct screen screen = screen_new(test_arena);

    ck_assert_uint_eq(screen_count(&screen, &process, FILE_MPI, 1), 1);
    ck_assert_uint_eq(screen.count, 1);
    ck_assert_uint_eq(screen_count(&screen, &process, FILE_MPI, COUNT_OF(files)), 2);
    ck_assert_uint_eq(screen_count(&screen, &process, FILE_PMI, COUNT_OF(files)), 1);
    ck_assert_uint_eq(screen.count, COUNT_OF(files));
}
