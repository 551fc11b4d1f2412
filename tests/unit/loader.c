/* Our closure, and its order, against that of the real loader. */
#include "base/file.h"
#include "fixtures.h"

static const char *our_list(const struct loader *loader)
{
    const struct closure closure = loader_closure(loader);
    struct text list = {.arena = test_arena};

    for (size_t i = 1; i < closure.count; i++)
        text_addf(&list, "%s\n", path_real(test_arena, closure.objects[i]->path));
    return text_string(&list);
}

/* What `ld.so --list` prints. Started that way, it would not resolve a link to the program. */
static const char *real_list(const char *variables)
{
    struct text script = {.arena = test_arena};
    const struct strings assignments = words_of(variables);

    for (size_t i = 0; i < assignments.count; i++)
        text_addf(&script, "'%s' ", assignments.items[i]);
    const struct text list = shell(
        "env -i %s LD_TRACE_LOADED_OBJECTS=1 ./app >.list\n"
        "sed -E '/linux-(vdso|gate)/d; s/.*(\\t| => )//; s/ \\(0x.*//' .list | xargs realpath",
        text_string(&script));
    return text_string(&list);
}

#define TWINS "lib a/libx.so; lib b/libx.so; "
#define CHAIN "lib a/liby.so; lib b/liby.so; "

static const struct {
    const char *name;
    const char *script;
    const char *variables;
    /* A file that must be chosen, so that both loaders cannot agree on a broken fixture. */
    const char *chosen;
} agreements[] = {
    {"the system's cache", "exe app -lm", "", "/libm"},
    {"not position-independent", "exe app -no-pie -lm", "", "/libm"},
    {"RPATH before LD_LIBRARY_PATH", TWINS "exe app a/libx.so RPATH=$PWD/a", "LD_LIBRARY_PATH=b",
     "a/libx"},
    {"RUNPATH after LD_LIBRARY_PATH", TWINS "exe app a/libx.so RUNPATH=$PWD/a", "LD_LIBRARY_PATH=b",
     "b/libx"},
    {"RUNPATH before the cache", "lib a/libm.so.6; exe app a/libm.so.6 RUNPATH=a", "", "a/libm"},
    {"RPATH is inherited", CHAIN "lib a/libx.so a/liby.so; exe app a/libx.so RPATH=a",
     "LD_LIBRARY_PATH=b", "a/liby"},
    {"the nearest RPATH wins", CHAIN "lib a/libx.so a/liby.so RPATH=b; exe app a/libx.so RPATH=a",
     "", "b/liby"},
    {"RUNPATH ends the inheritance",
     CHAIN "lib a/libx.so a/liby.so RUNPATH=b; exe app a/libx.so RPATH=a", "", "b/liby"},
    {"RPATH reaches past an heir's RUNPATH",
     CHAIN "lib b/libw.so a/liby.so; lib a/libx.so b/libw.so RUNPATH=b; exe app a/libx.so RPATH=a",
     "", "a/liby"},
    {"a loaded name is not searched for again",
     CHAIN "lib a/libx.so a/liby.so RPATH=b; exe app a/libx.so a/liby.so RUNPATH=a", "", "a/liby"},
    {"breadth first",
     "lib a/libz.so; lib a/liby.so; lib a/libx.so a/libz.so; exe app a/libx.so a/liby.so RPATH=a",
     "", "a/libz"},
    {"a program's $ORIGIN is past its link",
     TWINS "lib real/a/libx.so; exe real/app a/libx.so 'RUNPATH=$ORIGIN/a'; ln -s real/app app", "",
     "real/a/libx"},
    {"a library's $ORIGIN is where its link is",
     CHAIN "lib b/libx.so a/liby.so 'RUNPATH=${ORIGIN}'; ln -s ../b/libx.so a/\n"
           "exe app a/libx.so RUNPATH=a",
     "", "a/liby"},
    {"$ORIGINAL is no token", "lib '$ORIGINAL/libx.so'; exe app ./*/libx.so 'RPATH=$ORIGINAL'", "",
     "$ORIGINAL/libx"},
    {"$ORIGIN in LD_LIBRARY_PATH", TWINS "exe app a/libx.so", "LD_LIBRARY_PATH=$ORIGIN/b",
     "b/libx"},
    {"$ORIGIN in a needed name differs for each object",
     "for d in a b; do lib $d/liby.so '-Wl,-soname,$ORIGIN/liby.so'; lib $d/lib$d.so $d/liby.so\n"
     "exe $d/liby.so -shared -nostdlib; done\n"
     "exe app a/liba.so b/libb.so RPATH=$PWD/a:$PWD/b",
     "", "b/liby"},
    {"$LIB",
     "lib a/lib/libx.so; for d in lib32 lib64 lib/$(cc -print-multiarch); do lib a/$d/libx.so; "
     "done\n"
     "exe app a/lib/libx.so 'RPATH=$ORIGIN/a/$LIB'",
     "", "/libx"},
    {"an empty entry is the working directory", TWINS "lib libx.so; exe app a/libx.so",
     "LD_LIBRARY_PATH=none::b", "/libx"},
    {"so is a last empty entry", "lib libx.so; exe app libx.so", "LD_LIBRARY_PATH=none:", "/libx"},
    {"an empty list is not", TWINS "lib libx.so; exe app a/libx.so RUNPATH=a",
     "LD_LIBRARY_PATH=", "a/libx"},
    {"semicolons, slashes and a file as a directory", TWINS "exe app a/libx.so",
     "LD_LIBRARY_PATH=/dev/null;b//;a", "b/libx"},
    {"a needed path", "exe a/libx.so -shared; exe app a/libx.so", "", "a/libx"},
    {"LD_PRELOAD by path and by name", CHAIN "lib a/libx.so a/liby.so; lib b/libp.so; exe app -lm",
     "LD_PRELOAD=a/libx.so:libp.so LD_LIBRARY_PATH=b", "b/libp"},
    {"a preload stands in by its soname", TWINS "exe app a/libx.so RPATH=a", "LD_PRELOAD=b/libx.so",
     "b/libx"},
    {"a missing preload", "exe app", "LD_PRELOAD=libnone.so:/none.so", "/libc"},
    {"one file under two names",
     "exe a/libx.so -shared; ln -s libx.so a/liby.so; exe app -La -lx -ly RPATH=a", "", "a/libx"},
    {"another class is passed over", TWINS "exe app a/libx.so RPATH=a:b; poke a/libx.so 4 '\\0'",
     "", "b/libx"},
    {"another machine is passed over", TWINS "exe app a/libx.so RPATH=a:b; poke a/libx.so 18 '\\2'",
     "", "b/libx"},
    {"a dangling link is passed over", TWINS "exe app a/libx.so RPATH=a:b; ln -sf none a/libx.so",
     "", "b/libx"},
    {"glibc-hwcaps",
     "for d in . glibc-hwcaps/x86-64-v{2,3,4,9}; do lib a/$d/libx.so; done\n"
     "exe app a/libx.so RPATH=a",
     "", "/libx"},
    {"the older tls subdirectory", "lib a/libx.so; lib a/tls/libx.so; exe app a/libx.so RPATH=a",
     "", "/libx"},
    {"SysV hashes", "s=-Wl,--hash-style=sysv; lib a/libx.so $s; exe app a/libx.so RPATH=a $s", "",
     "a/libx"},
    {"a cycle",
     "lib a/libx.so; lib a/liby.so a/libx.so; lib a/libx.so a/liby.so; exe app a/libx.so RPATH=a",
     "", "a/liby"},
    {"so many searches that a directory is listed",
     "exe b/lib0.so -shared; mkdir a; for i in {1..60}; do cp b/lib0.so b/lib$i.so; done\n"
     "cp b/lib55.so a/; exe app -Lb -l{1..60} RPATH=a:b",
     "", "a/lib55"},
};

TEST_ROWS(agrees_with_the_real_loader, agreements)
{
    struct loader *loader = NULL;

    fixtures_make(row->script);
    const char *problem = fixtures_load(row->variables, &loader);
    ck_assert_msg(!problem, "%s: %s", row->name, problem);

    const char *ours = our_list(loader);
    const char *real = real_list(row->variables);
    ck_assert_msg(text_is(ours, real), "%s: we have\n%sand ld.so has\n%s", row->name, ours, real);
    assert_has(ours, row->chosen);
}

#define THEN TWINS "exe app a/libx.so RPATH=a:b; "

static const struct {
    const char *script;
    const char *problem;
} unsure[] = {
    {CHAIN "lib a/libx.so a/liby.so; exe app a/libx.so RUNPATH=a",
     "liby.so, which a/libx.so needs, was not found"},
    {THEN "rm a/libx.so; mkfifo a/libx.so", "cannot read a/libx.so"},
    {THEN "ln -sf /dev/zero a/libx.so", "cannot read a/libx.so"},
    {THEN "ln -sf libx.so a/libx.so", "cannot read a/libx.so"},
    {THEN "rm a/libx.so; mkdir a/libx.so", "a/libx.so is a directory"},
    {TWINS "exe app a/libx.so RPATH=app:a", "cannot read app/libx.so"},
    {THEN "truncate -s 0 a/libx.so", "a/libx.so is empty"},
    {THEN "echo 'INPUT(-lx)' >a/libx.so", "a/libx.so is not an ELF file"},
    {THEN "truncate -s 20 a/libx.so", "a/libx.so is cut short"},
    {THEN "truncate -s -1 app", "./app is truncated"},
    {THEN "poke app 18 '\\2'", "another architecture"},
    {THEN "chmod u+s app", "set-ID"},
    {"mkfifo app", "cannot read ./app"},
    {"true", "cannot read ./app"},
    {TWINS "exe app a/libx.so 'RPATH=$PLATFORM:a'", "$PLATFORM"},
    {"lib app -lm", "is a library"},
    {"exe app -Wl,-z,nodefaultlib", "was not found"},
    {"exe app -Wl,--dynamic-linker=/none/ld.so", "cannot read /none/ld.so"},
    /* This machine's cache says nothing of another loader's libraries. */
    {"lib a/ld.so; exe app -Wl,--dynamic-linker=a/ld.so", "was not found"},
};

TEST_ROWS(gives_up_rather_than_guess, unsure)
{
    struct loader *loader = NULL;

    fixtures_make(row->script);
    const char *problem = fixtures_load("", &loader);
    assert_has(problem, row->problem);
}

TEST(a_static_program_loads_nothing)
{
    struct loader *loader = NULL;

    fixtures_make("lib libp.so; exe app -static -nostdlib -Wl,-e,main");
    ck_assert(!fixtures_load("LD_PRELOAD=./libp.so", &loader));
    ck_assert_uint_eq(loader_closure(loader).count, 1);
}

TEST(relative_paths_start_in_the_given_directory)
{
    fixtures_make("lib a/libx.so; lib d/a/libx.so; exe app a/libx.so");

    struct loader *loader = loader_new(test_arena, words_of("LD_LIBRARY_PATH=a"), "d");
    ck_assert(!loader_run(loader, "./app"));
    assert_text(loader_closure(loader).objects[1]->path, "d/a/libx.so");
}

TEST(peeking_leaves_the_closure_and_adding_extends_it)
{
    struct loader *loader = NULL;

    fixtures_make("CODE='int f;' lib a/liby.so; CODE='int f;' lib a/libx.so a/liby.so\n"
                  "echo >a/libbad.so; exe app RPATH=a");
    ck_assert(!fixtures_load("", &loader));

    const struct closure before = loader_closure(loader);
    assert_text(loader_peek(loader, before.objects[0], "liby.so")->path, "a/liby.so");
    ck_assert(!loader_peek(loader, before.objects[0], "libbad.so"));
    ck_assert(!closure_exporter(loader_closure(loader), "f"));
    ck_assert(!loader_add(loader, "a/libx.so"));
    ck_assert_uint_eq(loader_closure(loader).count, before.count + 2);
    assert_text(closure_exporter(loader_closure(loader), "f")->path, "a/libx.so");
}
