/* At each limit a program is still known, and one past it is not. */
#include <link.h>
#include <unistd.h>

#include "base/bounds.h"
#include "base/env.h"
#include "base/file.h"
#include "fixtures.h"
#include "program/identify.h"
#include "program/parameters.h"
#include "program/program.h"
#include "runtime/ucx.h"

static const struct program *identify(const char *variables, const char *command)
{
    return program_identify(test_arena,
                            &(struct command_line){words_of(command), words_of(variables)});
}

/* Round 0 is at the limit, and round 1 past it. */
static void assert_limit(size_t round, const char *problem, const char *expected)
{
    if (round == 0)
        assert_text(problem, NULL);
    else
        assert_has(problem, expected);
}

/* ./app needs l/00001, which heads a tree or a chain of copies of one file. */
static const char *load_many(size_t count, bool tree)
{
    struct loader *loader = NULL;
    size_t size = 0;

    fixtures_make(
        "lib l/FIRST; lib l/OTHER; lib l/00001\n"
        "exe app l/00001 RPATH=l -nostdlib -Wl,-e,main\n"
        "exe model l/FIRST l/OTHER -shared -nostdlib -s -Wl,-z,noseparate-code,-z,norelro");
    char *model = fixtures_read("model", &size);
    char *needed[] = {memmem(model, size, "FIRST", 5), memmem(model, size, "OTHER", 5)};
    for (size_t i = 1; i <= count; i++) {
        for (size_t j = 0; j < COUNT_OF(needed); j++) {
            const size_t child = tree ? 2 * i + j : i + 1;
            memcpy(needed[j], text_format(test_arena, "%05zu", child <= count ? child : 1), 5);
        }
        put_bytes(text_format(test_arena, "l/%05zu", i), model, size);
    }
    return fixtures_load("", &loader);
}

TEST_TIMES(libraries, 2)
{
    assert_limit(round, load_many(MAX_LIBRARIES + round, true), "limit of 4096 libraries");
}

TEST_TIMES(library_depth, 2)
{
    assert_limit(round, load_many(MAX_LIBRARY_DEPTH + round, false), "depth limit of 2048");
}

TEST_TIMES(search_directories, 2)
{
    struct text variable = {.arena = test_arena};
    struct loader *loader = NULL;

    text_add(&variable, "LD_LIBRARY_PATH=");
    for (size_t i = 1; i < MAX_SEARCH_DIRECTORIES + round; i++)
        text_addf(&variable, "none%zu:", i);
    text_add(&variable, "a");
    fixtures_make("lib a/libx.so; exe app a/libx.so");
    assert_limit(round, fixtures_load(variable.data, &loader), "limit of 4096 directories");
}

/* Linking that many would take minutes, so a small file's tables are made to claim them. */
TEST_TIMES(symbols, 2)
{
    const size_t claimed = (MAX_SYMBOLS + (size_t)4096) * sizeof(ElfW(Sym));
    struct object object = {0};
    struct loader *loader = NULL;
    size_t size = 0;

    fixtures_make("lib libx.so -Wl,--hash-style=sysv; exe app libx.so RPATH=.");
    char *bytes = fixtures_read("libx.so", &size);
    ck_assert_int_eq(object_parse(test_arena, (struct span){bytes, size}, &object), OBJECT_OK);
    ElfW(Phdr) *segment = (void *)(bytes + ((ElfW(Ehdr) *)bytes)->e_phoff);
    while (segment->p_type != PT_LOAD)
        segment++;
    segment->p_filesz = claimed;
    ((uint32_t *)object_section(&object, ".hash").bytes)[1] = (uint32_t)(MAX_SYMBOLS + round);
    put_bytes("libx.so", bytes, size);
    ck_assert(truncate("libx.so", (off_t)claimed) == 0);
    assert_limit(round, fixtures_load("", &loader), "limit of 4194304 symbols");
}

TEST_TIMES(section_bytes, 2)
{
    fixtures_make(text_format(test_arena,
                              "CODE='char big[%zu] = {1};' exe app -static -nostdlib -Wl,-e,main",
                              MAX_SECTION_BYTES + round));
    assert_limit(round, identify("", "./app")->unknown, "section past the limit of 64 MiB");
}

TEST_TIMES(wrappers, 2)
{
    const char *command =
        text_format(test_arena, "%s./app", repeated("env ", MAX_WRAPPERS + round));

    fixtures_make("exe app; cp app env");
    assert_limit(round, identify("PATH=.", command)->unknown, "limit of 16 wrappers");
}

TEST_TIMES(script_bytes, 2)
{
    static const char import[] = "import mpi4py";

    fixtures_make("exe bin/python3.11; lib site/mpi4py/MPI.so; touch site/mpi4py/__init__.py\n"
                  "cp site/mpi4py/MPI.so site/mpi4py/MPI.cpython-311-x86_64-linux-gnu.so");
    put_file("s.py",
             text_format(test_arena, "%s%s",
                         repeated("\n", MAX_SCRIPT_BYTES - strlen(import) + round), import));
    assert_limit(round, identify("PYTHONPATH=site", "./bin/python3.11 s.py")->unknown, "mpi4py");
}

TEST_TIMES(parameter_file_bytes, 2)
{
    static const char setting[] = "UCX_TLS=rc";
    struct program *program = program_new(test_arena);

    put_file("etc/ucx/ucx.conf",
             text_format(test_arena, "%s%s", setting,
                         repeated("\n", MAX_PARAMETER_FILE_BYTES - strlen(setting) + round)));
    ucx_read_files(test_arena, program, ".");
    assert_text(env_get(program->parameters->entries, "UCX_TLS"), round == 0 ? "rc" : NULL);
}
