/* Each way in which a program fails to load: our word against that of the real loader. */
#include "program/load_failure.h"

#include "base/env.h"
#include "base/file.h"
#include "base/quote.h"
#include "fixtures.h"
#include "program/files.h"
#include "program/identify.h"
#include "rules/run.h"
#include "scenario.h"

/* CALLS makes main() call f(), and so on: a constructor runs only once loading has succeeded. */
#define RUNS(code) "CODE='__attribute__((constructor)) static void g(void) { " code " }' "
#define CALLS RUNS("int f(void); f();")
#define READS RUNS("extern int v; static volatile int w; w = v;")
#define WHOLE "CODE='int v = 1; int f(void) { return 0; }' lib "
#define VERSIONED(path, script) "echo '" script "' >map; " WHOLE path " -Wl,--version-script=map; "
#define V2(path) VERSIONED(path, "V1 { v; }; V2 { f; } V1;")
#define PLAIN "lib a/libx.so; exe app a/libx.so RUNPATH=a; "
/* The program is linked to a whole library, and then finds an empty one. */
#define LOSES(use, flags)                                                                          \
    WHOLE "a/libx.so; " use "exe app a/libx.so RUNPATH=a " flags "; lib a/libx.so"

static struct program *identify(const char *variables, const char *command, const char *sruns)
{
    return program_identify(
        test_arena,
        &(struct command_line){words_of(command), words_of(variables), .srun_library_path = sruns});
}

/* What it prints, and then its exit status. */
static const char *really_run(struct strings env)
{
    struct text words = {.arena = test_arena};

    for (size_t i = 0; i < env.count; i++)
        text_addf(&words, "%s ", quote_word(test_arena, env.items[i]));
    return shell("env -i %s./app 2>&1 && echo status 0 || echo status $?", text_string(&words))
        .data;
}

static const struct {
    const char *script;
    const char *variables;
    enum fault_kind kind;
    const char *ours;
    const char *real;
} failures[] = {
    {PLAIN "rm a/libx.so", "", FAULT_NO_LIBRARY, "libx.so, which ./app needs, was not found",
     "cannot open shared object file"},
    {"lib a/liby.so; lib a/libx.so a/liby.so; exe app a/libx.so RUNPATH=a", "", FAULT_NO_LIBRARY,
     "liby.so, which a/libx.so needs", "liby.so: cannot open"},
    {"exe a/libx.so -shared; exe app $PWD/a/libx.so; rm a/libx.so", "", FAULT_NO_LIBRARY,
     "/a/libx.so, which", "cannot open"},
    {PLAIN "ln -sf none a/libx.so", "", FAULT_NO_LIBRARY, "was not found", "cannot open"},
    {PLAIN "poke a/libx.so 4 '\\1'", "", FAULT_NO_LIBRARY, "a/libx.so is a 32-bit",
     "wrong ELF class"},
    {PLAIN "poke a/libx.so 18 '\\2'", "", FAULT_NO_LIBRARY, "another kind of processor",
     "cannot open"},
    {PLAIN ": >a/libx.so", "", FAULT_BAD_LIBRARY, "is empty", "file too short"},
    {PLAIN "truncate -s 20 a/libx.so", "", FAULT_BAD_LIBRARY, "is cut short", "file too short"},
    {PLAIN "seq 100 >a/libx.so", "", FAULT_BAD_LIBRARY, "not an ELF file", "invalid ELF header"},
    {PLAIN "rm a/libx.so; mkdir a/libx.so", "", FAULT_BAD_LIBRARY, "is a directory",
     "cannot read file data"},
    {PLAIN "poke a/libx.so 7 '\\11'", "", FAULT_BAD_LIBRARY, "another operating system",
     "OS ABI invalid"},
    {PLAIN "poke a/libx.so 6 '\\2'", "", FAULT_BAD_LIBRARY, "damaged header", "does not match"},
    {PLAIN "exe a/libx.so -c", "", FAULT_BAD_LIBRARY, "not a shared library", "only ET_DYN"},
    {PLAIN "exe a/libx.so -no-pie", "", FAULT_BAD_LIBRARY, "is a program",
     "cannot dynamically load"},
    {PLAIN "exe a/libx.so -pie", "", FAULT_BAD_LIBRARY, "is a program", "cannot dynamically load"},
    {PLAIN "objcopy --only-keep-debug a/libx.so", "", FAULT_BAD_LIBRARY, "no dynamic section",
     "no dynamic section"},
    {"exe app -Wl,--dynamic-linker=/none/ld.so", "", FAULT_NO_INTERPRETER, "the loader /none/ld.so",
     "No such file"},
    {V2("a/libx.so") CALLS "exe app a/libx.so RUNPATH=a; " VERSIONED("a/libx.so", "V1 { *; };"), "",
     FAULT_NO_VERSION, "a/libx.so lacks version V2, which ./app needs", "version `V2' not found"},
    {VERSIONED("a/libm.so.6", "GLIBC_9.9 { *; };") CALLS
     "lib a/libx.so a/libm.so.6; rm a/libm.so.6\n"
     "exe app a/libx.so RUNPATH=a -Wl,--allow-shlib-undefined",
     "", FAULT_NO_VERSION, "libm.so.6 lacks version GLIBC_9.9, which a/libx.so needs",
     "version `GLIBC_9.9' not found"},
#if defined(__x86_64__) && defined(HAVE_SYS_PLATFORM_X86_H)
    /* The mark of level 4 becomes that of a level which no processor has. */
    {"exe app -Wl,-z,x86-64-v4\n"
     "at=$(LC_ALL=C grep -obUaP '\\x02\\x80\\x00\\xc0\\x04' app | cut -d: -f1)\n"
     "poke app $((at + 8)) '\\20'",
     "", FAULT_NO_ISA_LEVEL, "lacks x86-64-v5", "ISA level is lower"},
#endif
};

static const struct finding *load_finding(struct scenario *scenario, const struct program *program)
{
    struct findings findings = {.arena = test_arena};

    scenario->program = *program;
    checks_run(scenario_facts(scenario), &findings);
    for (size_t i = 0; i < findings.count; i++)
        if (findings.items[i]->id == CHECK_PROGRAM_LOAD ||
            findings.items[i]->id == CHECK_INHERITED_SETTING)
            return findings.items[i];
    return NULL;
}

TEST_ROWS(finds_what_stops_the_real_loader, failures)
{
    fixtures_make(row->script);

    const char *real = really_run(words_of(row->variables));
    const struct program *program = identify(row->variables, "./app", NULL);
    const struct finding *finding = load_finding(scenario_new("layout=2"), program);
    assert_has(real, row->real);
    ck_assert_msg(finding, "no finding for %s", row->script);
    ck_assert_int_eq(program->files->failure->fault.kind, row->kind);
    assert_has(text_format(test_arena, "%s; %s", finding->title, finding->found), row->ours);
    ck_assert_int_eq(finding->proposed, ACTION_REFUSE);
    /* env has a status of its own for a failed exec. */
    if (row->kind != FAULT_NO_INTERPRETER)
        assert_has(real, text_format(test_arena, "status %d\n", finding->failure_status));
}

static const struct {
    const char *script;
    const char *variables;
} starters[] = {
    {V2("a/libx.so") CALLS "exe app a/libx.so RUNPATH=a -Wl,-z,now", ""},
    {WHOLE "a/libx.so -Wl,--hash-style=sysv; " READS "exe app a/libx.so RUNPATH=a -fno-PIC -no-pie",
     ""},
    /* The library has gained versions since. */
    {WHOLE "a/libx.so; " CALLS "exe app a/libx.so RUNPATH=a -Wl,-z,now; " V2("a/libx.so"), ""},
    /* The symbol has lost its version, or has moved to another library. */
    {V2("a/libx.so") CALLS
     "exe app a/libx.so RUNPATH=a -Wl,-z,now; " VERSIONED("a/libx.so", "V2 { v; };"),
     ""},
    {LOSES(READS, "") "; " WHOLE "a/liby.so; lib a/libx.so a/liby.so RUNPATH=a", ""},
    {LOSES(READS, "") "; " WHOLE "a/liby.so", "LD_PRELOAD=a/liby.so"},
    {LOSES(RUNS("extern int v __attribute__((weak)); static int *volatile p; p = &v;"), ""), ""},
    {READS "lib a/libx.so; CODE='int v;' exe app a/libx.so RUNPATH=a", ""},
    /* An undefined symbol that no relocation names. */
    {"lib a/libx.so -Wl,-u,f -Wl,-z,now; exe app a/libx.so RUNPATH=a -Wl,--allow-shlib-undefined",
     ""},
    {"n=f$(seq -s_ 60); CODE=\"int $n;\" lib a/libx.so\n"
     "CODE=\"extern int $n; int *p = &$n;\" exe app a/libx.so RUNPATH=a",
     ""},
    {WHOLE "a/liby.so; " LOSES(READS, "") " -Wl,--auxiliary=a/liby.so", ""},
    {PLAIN "lib b/libx.so; poke b/libx.so 4 '\\1'", "LD_LIBRARY_PATH=b"},
    {"exe app; seq 100 >libp.so", "LD_PRELOAD=./libp.so:libnone.so"},
    {PLAIN "rm a/libx.so", "LD_TRACE_LOADED_OBJECTS=1"},
    /* Only the section headers are cut off. */
    {PLAIN "truncate -s -1 a/libx.so", ""},
};

TEST_ROWS(finds_nothing_in_what_starts, starters)
{
    fixtures_make(row->script);
    assert_has(really_run(words_of(row->variables)), "status 0");
    ck_assert_msg(!identify(row->variables, "./app", NULL)->files->failure, "%s", row->script);
}

static void compare_installed(struct arena *arena, void *path)
{
    const struct program *program = program_identify(
        arena, &(struct command_line){strings_of(arena, (const char *[]){path}, 1)});
    const struct load_failure *failure = program->files->failure;

    if (!failure || failure->fault.kind == FAULT_NO_INTERPRETER)
        return;
    /* ldd has the real loader find the libraries, and runs nothing. */
    const struct text real =
        shell("ldd %s 2>&1 || true", quote_word(arena, program->command->path));
    assert_has(real.data, failure->fault.kind == FAULT_NO_VERSION ? failure->fault.version
                                                                  : failure->fault.name);
    ck_assert_msg(holds(real.data, "not found"), "%s: %s", (const char *)path,
                  load_fault_text(arena, &failure->fault));
}

TEST(finds_nothing_in_the_installed_programs_that_load)
{
    struct strings names;

    ck_assert(file_list(test_arena, "/usr/bin", &names));
    for (size_t i = 0; i < names.count; i++)
        ck_assert(
            arena_run(compare_installed, text_format(test_arena, "/usr/bin/%s", names.items[i])));
}

#define APART "lib b/liby.so; lib a/libx.so b/liby.so; exe app a/libx.so -Wl,-rpath-link=b; "

static const struct {
    const char *script;
    const char *variables;
    const char *sruns;
    enum path_cure cure;
} cures[] = {
    {APART, "", "a:b", PATH_CURE_SRUNS},
    {APART, "LIBRARY_PATH=b:none:a", NULL, PATH_CURE_ADDITION},
    {APART, "LD_LIBRARY_PATH=a", "b", PATH_CURE_ADDITION},
    {APART "mkdir c; mv b c/lib", "LD_LIBRARY_PATH=a CONDA_PREFIX=c", NULL, PATH_CURE_ADDITION},
    {APART "mv a/* b/* .", "", NULL, PATH_CURE_ADDITION},
    {V2("a/libx.so") CALLS "exe app a/libx.so RUNPATH=a; " VERSIONED("b/libx.so", "V1 { *; };"),
     "LD_LIBRARY_PATH=b", NULL, PATH_CURE_REMOVAL},
    /* A copy that would not do is not offered. */
    {APART "poke b/liby.so 4 '\\1'", "LIBRARY_PATH=a:b", "a:b", PATH_CURE_NONE},
};

TEST_ROWS(a_library_path_that_is_offered_works, cures)
{
    fixtures_make(row->script);

    const struct load_failure *failure =
        identify(row->variables, "./app", row->sruns)->files->failure;
    ck_assert(failure && !holds(really_run(words_of(row->variables)), "status 0"));
    ck_assert_int_eq(failure->cure, row->cure);
    if (row->cure != PATH_CURE_NONE)
        assert_text(really_run(env_with(test_arena, (struct strings){0}, "LD_LIBRARY_PATH",
                                        failure->library_path)),
                    "status 0\n");
}

static const struct {
    const char *script;
    const char *variables;
    const char *command;
    const char *doubt;
} doubts[] = {
    {PLAIN "mkdir -p a/tls/haswell; mv a/libx.so a/tls/haswell", "", "./app",
     "a/tls/haswell/libx.so"},
    {PLAIN "rm a/libx.so", "LD_AUDIT=libspindle.so", "./app", "LD_AUDIT"},
    {"lib a/libx.so; exe app a/libx.so -Wl,--audit=libspindle.so", "", "./app", "audit library"},
    {"exe app -Wl,-z,nodefaultlib", "", "./app", "changes how the loader searches"},
    {PLAIN "rm a/libx.so; exe hpcrun", "", "./hpcrun ./app", "hpcrun runs first"},
};

TEST_ROWS(what_falls_short_of_proof_waits_for_the_failure, doubts)
{
    fixtures_make(row->script);

    const struct finding *finding =
        load_finding(scenario_new("layout=2"), identify(row->variables, row->command, NULL));
    ck_assert(finding && finding->proposed == ACTION_WARN && finding->speaks == SPEAKS_ON_EVIDENCE);
    assert_has(finding->doubt, row->doubt);
}

TEST(another_systems_loader_is_not_second_guessed)
{
    fixtures_make("lib a/ld.so; exe app -Wl,--dynamic-linker=$PWD/a/ld.so");

    const struct program *program = identify("", "./app", NULL);
    ck_assert(program->unknown && !program->files->failure);
}

TEST(python_and_launchers_must_load_too)
{
    fixtures_make(PLAIN "rm a/libx.so; cp app python3; cp app mpirun");
    ck_assert(identify("", "./python3 -V", NULL)->files->failure);
    ck_assert(identify("", "./mpirun true", NULL)->files->failure);
}

TEST(only_a_step_in_which_no_task_could_work_is_refused)
{
    fixtures_make(
        "CODE='int MPI_Init(void) { return 0; }' lib a/libx.so\n"
        "CODE='int MPI_Init(void); int f(void) { return MPI_Init(); }' exe mpi a/libx.so\n"
        "exe app a/libx.so; rm a/libx.so");

    const struct program *mpi = identify("", "./mpi", NULL);
    const struct finding *serial = load_finding(scenario_new(""), identify("", "./app", NULL));
    ck_assert(serial->proposed == ACTION_WARN && serial->doubt && serial->speaks == SPEAKS_AT_ONCE);
    ck_assert_int_eq(load_finding(scenario_new(""), mpi)->proposed, ACTION_REFUSE);
    ck_assert_int_eq(load_finding(scenario_new("none asked"), mpi)->proposed, ACTION_WARN);
    ck_assert_int_eq(load_finding(scenario_new("farm-sign"), mpi)->proposed, ACTION_WARN);
    ck_assert(load_finding(scenario_new("prolog"), mpi)->speaks == SPEAKS_ON_EVIDENCE);

    struct scenario *scenario = scenario_new("");
    scenario->cluster.task_prolog = "/prolog";
    assert_has(load_finding(scenario, mpi)->doubt, "TaskProlog");
    scenario = scenario_new("");
    scenario->cluster.plugstack = (struct plugstack){
        .items = &(struct spank_plugin){.path = "/lib/other.so", .may_change_variables = true}, 1};
    assert_has(load_finding(scenario, mpi)->doubt, "other.so");
}

static const struct {
    const char *line;
    const char *inherited;
    const char *command;
    enum check_id id;
    const char *cure;
} exports[] = {
    {"srun ./app", "NONE", "./app", CHECK_INHERITED_SETTING, "export SLURM_EXPORT_ENV=ALL"},
    {"srun ./app", "A=1,B", "./app", CHECK_INHERITED_SETTING, "export SLURM_EXPORT_ENV=ALL"},
    {"srun --export=none ./app", "ALL", "./app", CHECK_PROGRAM_LOAD,
     "replace --export=none with --export=LD_LIBRARY_PATH"},
    {"srun --export ALL,LD_LIBRARY_PATH=b ./app", NULL, "./app", CHECK_PROGRAM_LOAD,
     "replace --export ALL,LD_LIBRARY_PATH=b with --export=ALL,LD_LIBRARY_PATH"},
    {"srun env -i ./app", "NONE", "/usr/bin/env -i ./app", CHECK_PROGRAM_LOAD,
     "where the command sets the library path, use LD_LIBRARY_PATH=a"},
};

TEST_ROWS(the_cure_gets_past_whatever_dropped_the_path, exports)
{
    struct scenario *scenario = scenario_new("layout=2");
    struct step *step = &scenario->step;

    fixtures_make("lib a/libx.so; exe app a/libx.so");
    step->line = srunline_of(test_arena, words_of(row->line));
    step->export = step_export_of(test_arena, &step->line, NULL, row->inherited);
    step->srun_library_path = "a";

    const struct finding *finding = load_finding(scenario, identify("", row->command, "a"));
    ck_assert_int_eq(finding->id, row->id);
    assert_text(finding->cures[0].text, row->cure);
}
