/* Which directory a launcher would use, and what is said when that is short of space. */
#include "base/number.h"
#include "program/session.h"
#include "scenario.h"
#include "watch/watch.h"

static const struct {
    const char *command;
    const char *variables;
    /* NULL if it has no such directory. */
    const char *path;
    const char *variable;
} launchers[] = {
    {"bin/orterun", "", "/tmp", "TMPDIR"},
    {"bin/orterun", "TMP=c TEMP=b", "b", "TMPDIR"},
    {"bin/mpirun", "TEMP=b TMPDIR=a", "a", "TMPDIR"},
    {"bin/mpirun", "TMPDIR=a PRTE_MCA_prte_tmpdir_base=p", "p", "PRTE_MCA_prte_tmpdir_base"},
    {"bin/orted -mca orte_tmpdir_base o", "TMPDIR=a", "o", "OMPI_MCA_orte_tmpdir_base"},
    {"bin/orted", "OMPI_MCA_orte_local_tmpdir_base=l", "/tmp", "TMPDIR"},
    {"bin/orted", "OMPI_MCA_orte_remote_tmpdir_base=r", "r", "OMPI_MCA_orte_remote_tmpdir_base"},
    {"bin/orterun", "HOME=.", "h", "OMPI_MCA_orte_tmpdir_base"},
    {"bin/orterun --tmpdir t", "", NULL},
    {"bin/mpiexec.hydra", "", NULL},
    {"other/mpirun", "", NULL},
};

TEST_ROWS(the_session_directory_is_the_one_that_the_launcher_would_choose, launchers)
{
    const struct strings argv = words_of(row->command);
    const struct command command = {
        .path = argv.items[0], .argv = argv, .env = words_of(row->variables)};

    put_file("bin/ompi_info", "");
    put_file(".openmpi/mca-params.conf", "orte_tmpdir_base = h\r\n");

    const struct session_directory *session = session_directory_find(test_arena, &command);
    assert_text(session ? session->path : NULL, row->path);
    assert_text(session ? session->variable : NULL, row->variable);
    /* Most of those directories do not exist. */
    ck_assert(!session || session->free.bytes < UNLIMITED);
}

static const struct {
    const char *path;
    struct free_space free;
    /* NULL if there is no finding. */
    const char *title;
} spaces[] = {
    {"mpirun", {0, UNLIMITED}, "/tmp on n1 is full"},
    {"mpirun", {GIB, 0}, "/tmp on n1 is full"},
    {"mpirun", {MIB, 100}, "/tmp on n1 is nearly full"},
    {"orted", {0, 100}, "/tmp on n1 is full"},
    {"orted", {MIB, 100}, "/tmp on n1 is nearly full"},
    {"mpirun", {9 * MIB, 20}, NULL},
    {"app", {0, 0}, NULL},
};

TEST_ROWS(a_launcher_that_is_short_of_space_is_warned_of_once_it_fails, spaces)
{
    struct scenario *scenario = scenario_new("layout=1");
    const struct session_directory session = {"/tmp", "TMPDIR", "TMPDIR", {9 * MIB, 20}, row->free};

    scenario->command.path = row->path;
    scenario->command.is_launcher = text_is(row->path, "mpirun");
    scenario->facts.session = &session;

    const struct findings findings = scenario_check(scenario);
    ck_assert_uint_eq(findings.count, row->title != NULL);
    if (!row->title)
        return;
    assert_text(findings.items[0]->title, row->title);
    ck_assert_int_eq(findings.items[0]->speaks, SPEAKS_ON_EVIDENCE);
}

TEST(the_cure_for_a_full_dev_shm_is_another_directory)
{
    struct scenario *scenario = scenario_new("layout=1");
    const struct session_directory session = {"/dev/shm/job", "TMPDIR", "TMPDIR", {9 * MIB, 20}};

    scenario->command.path = "orted";
    scenario->facts.session = &session;

    const struct findings findings = scenario_check(scenario);
    ck_assert_uint_eq(findings.count, 1);
    assert_text(findings.items[0]->cures[0].text, "export TMPDIR=/tmp");
}

TEST(a_suspected_launcher_is_watched_on_after_a_rank_has_entered_mpi_init)
{
    struct subject mpirun = {.suspicions.arena = test_arena,
                             .seen = {.caller = CALLER_IS_LAUNCHER, .fate = FATE_RUNNING}};
    const struct watch watch = {.subjects = {.items = {&mpirun}, .count = 1}, .saw_start = true};

    ck_assert(watch_has_verdict(&watch));
    suspicions_add(&mpirun.suspicions, &(struct suspicion){.evidence = EVIDENCE_AWAITED});
    ck_assert(!watch_has_verdict(&watch));
}
