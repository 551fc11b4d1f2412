#include <unistd.h>

#include "base/file.h"
#include "base/number.h"
#include "policy/settings.h"
#include "slurm/hostlist.h"
#include "unit.h"

static struct settings *parse(const char *text)
{
    struct settings *settings = settings_defaults(test_arena);

    settings_parse(test_arena, settings, "f", text, strlen(text));
    return settings;
}

static const char *errors_of(const struct settings *settings)
{
    return strings_join(test_arena, settings->errors, "\n");
}

/* "@" stands for the working directory. */
static struct settings *load(const char *line)
{
    line =
        strings_join(test_arena, strings_fields(test_arena, line, "@"), path_real(test_arena, "."));
    return settings_load(test_arena, words_of(line), "line", getuid());
}

TEST(the_defaults_enforce_and_log)
{
    const struct settings *settings = parse("");

    ck_assert(settings->mode == MODE_ENFORCE && settings->allow_override && settings->logs);
    ck_assert(settings->memlock_min == 64 * MIB && settings->timeout_ms == 3000);
    ck_assert(!settings->memlock_raise_hard && !settings->sysroot && !settings->log_file);
    assert_text(errors_of(settings), "");
}

static const char *const spellings[] = {
    "mode=warn",
    "mode=off\r\n\r\nmode=warn\r\n",
    "# c\rmode=warn\r",
    "\xef\xbb\xbfmode=warn\n",
    "  MODE\t=  Warn  \n",
    "mode=\"warn\" # c",
    "mode='warn'",
    "mode=\u201cwarn\u201d",
    "mode\u00a0=\u00a0warn",
    "; c\nmode=warn # mode=off",
};

TEST_ROWS(a_file_is_read_as_people_save_it, spellings)
{
    assert_text(errors_of(parse(*row)), "");
    ck_assert_int_eq(parse(*row)->mode, MODE_WARN);
}

TEST(values_have_units_and_lists_add_up)
{
    const struct settings *settings =
        parse("Memlock-Min = 1.5 GiB\ntimeout=0.5\nskip=shm-space\nskip=PMI_MAPPING, memlock-soft\n"
              "action.pmi_mismatch=WARN\nmemlock_raise_hard=on\nlog=/l\ncontact=chat#hpc # c\n");

    assert_text(errors_of(settings), "");
    ck_assert(settings->memlock_min == 3 * GIB / 2 && settings->timeout_ms == 500);
    ck_assert(settings->skipped[CHECK_SHM_SPACE] && settings->skipped[CHECK_MEMLOCK_SOFT]);
    ck_assert(!settings->skipped[CHECK_PMI_MISMATCH] && settings->memlock_raise_hard);
    ck_assert_int_eq(settings->action[CHECK_PMI_MISMATCH], ACTION_WARN);
    assert_text(settings->log_file, "/l");
    assert_text(settings->contact, "chat#hpc");
    assert_text(parse("contact=\"Desk\" <a@b>")->contact, "\"Desk\" <a@b>");
    ck_assert(parse("timeout=1ms")->timeout_ms == 1 && parse("timeout=60s")->timeout_ms == 60000);
}

static const struct {
    const char *text;
    const char *error;
} mistakes[] = {
    {"\r\n\r\nmdoe=warn", "f:3: unknown key \"mdoe\"; the nearest is mode"},
    {"memlock_mni=1", "the nearest is memlock_min"},
    {"exempt_user=a", "the nearest is exempt_users"},
    {"action.pmi-mismach=warn", "the nearest is action.pmi-mismatch"},
    {"\033[2J=1", "\"\\x1b[2J\""},
    {"mode: warn", "mode must be given as KEY=VALUE"},
    {"mode=strict", "mode must be off, audit, warn, fix or enforce, not \"strict\""},
    {"mode=\"warn", "not closed"},
    {"memlock_min=-1", "a size such as"},
    {"memlock_min=16E", "a size such as"},
    {"timeout=0", "from 1ms to 60s"},
    {"timeout=60001ms", "from 1ms to 60s"},
    {"timeout=1m", "from 1ms to 60s"},
    {"skip=pmi", "a list of pmi-mismatch,"},
    {"allow_override=maybe", "yes or no"},
    {"log=relative", "an absolute path"},
    {"sysroot=/none/such", "a directory"},
    {"warn_nodes=n[3-1]", "a node list"},
    {"config=/f", "only on the plugstack line"},
};

TEST_ROWS(a_mistake_is_named_and_costs_only_its_line, mistakes)
{
    const struct settings *settings = parse(text_format(test_arena, "%s\ncontact=desk", row->text));

    ck_assert_uint_eq(settings->errors.count, 1);
    assert_has(errors_of(settings), row->error);
    assert_text(settings->contact, "desk");
    ck_assert(settings->mode == MODE_ENFORCE && settings->timeout_ms == 3000);
    ck_assert(settings->memlock_min == 64 * MIB && settings->rule_count == 0);
}

TEST(utf_16_is_named)
{
    struct settings *settings = settings_defaults(test_arena);

    settings_parse(test_arena, settings, "f", "\xff\xfem\0o\0", 6);
    assert_has(errors_of(settings), "UTF-16");
}

TEST(the_line_wins_over_the_file_and_rejoins_quotes)
{
    put_file("f", "mode=audit\ntimeout=1");

    const struct settings *settings = load("mode=warn config=@/f contact=\"the HPC desk\"");
    ck_assert(settings->mode == MODE_WARN && settings->timeout_ms == 1000);
    assert_text(settings->contact, "the HPC desk");
    assert_text(errors_of(settings), "");
    ck_assert_int_eq(load("contact=\"open mode=warn")->mode, MODE_WARN);
    assert_text(errors_of(load("mode=off config=@/none")), "");
}

static const struct {
    const char *script;
    /* NULL if the file is used. */
    const char *error;
} files[] = {
    {"chmod 444 d/f", NULL},
    {"chmod 1777 d", NULL},
    {"chmod 664 d/f", "writable by others"},
    {"chmod 646 d/f", "writable by others"},
    {"chmod 777 d", "/d is writable by others"},
    {"chmod 775 d", "/d is writable by others"},
    {"mkdir -m 777 up; mv d up/; ln -s up/d d", "/up is writable by others"},
    {"mkdir -m 777 open; mv d/f d/g; ln -s ../d/g open/link; ln -s ../open/link d/f",
     "/open is writable by others"},
    {"mv d/f d/g; ln -s g d/f", NULL},
    {"rm d/f; ln -s f d/f", "Too many levels"},
    {": >d/f", "is empty"},
    {"printf '\\357\\273\\277 \\r\\n' >d/f", "is empty"},
    {"mkdir -m 777 open; mv d/f open/; ln -s ../open/f d/f", "/open is writable by others"},
    {"rm d/f", "No such file"},
    {"rm d/f; mkfifo d/f", "Not a regular file"},
    {"rm d/f; mkdir d/f", "Is a directory"},
};

TEST_ROWS(a_file_that_others_could_change_is_not_used, files)
{
    put_file("d/f", "mode=off");
    shell("%s", row->script);

    const struct settings *settings = load("config=@/d/f");
    ck_assert_msg((settings->mode == MODE_OFF) == !row->error, "%s", row->script);
    assert_has(errors_of(settings), row->error ? row->error : "");
}

TEST(a_line_and_a_file_have_limits)
{
    const char *line =
        text_format(test_arena, "contact=%s", repeated("x", SETTINGS_MAX_LINE_BYTES - 8));

    assert_text(errors_of(parse(line)), "");
    assert_has(errors_of(parse(text_format(test_arena, "%sx", line))), "limit of 8192 bytes");
    put_file("f", repeated("#", SETTINGS_MAX_FILE_BYTES));
    assert_text(errors_of(load("config=@/f")), "");
    put_file("f", repeated("#", SETTINGS_MAX_FILE_BYTES + 1));
    assert_has(errors_of(load("config=@/f")), "limit of 256 KiB");
}

static const struct {
    const char *line;
    const char *file;
    enum mode mode;
} modes_after_errors[] = {
    {"config=@/none", "", MODE_AUDIT},
    {"config=relative", "", MODE_AUDIT},
    {"confg=@/f", "mode=audit", MODE_AUDIT},
    {"mode=of", "", MODE_AUDIT},
    {"config=@/f", "mode=enforce\nmode=audti", MODE_AUDIT},
    {"config=@/f", "mdoe=audit", MODE_AUDIT},
    {"config=@/f", "mode audit", MODE_AUDIT},
    {"config=@/f", "mode=\"audit", MODE_AUDIT},
    {"config=@/f mode=enforc", "mode=fix", MODE_AUDIT},
    {"config=@/none mode=fix", "", MODE_FIX},
    {"mode=warn config=relative", "", MODE_WARN},
    {"config=@/f mode=warn", "mode=of", MODE_WARN},
    {"config=@/f", "timeout=1m", MODE_ENFORCE},
    {"config=@/f", "colour=red", MODE_ENFORCE},
};

TEST_ROWS(an_error_that_hides_the_mode_gives_audit, modes_after_errors)
{
    put_file("f", row->file);

    const struct settings *settings = load(text_format(test_arena, "%s fix_users=ada", row->line));
    ck_assert_uint_eq(settings->errors.count, 1);
    ck_assert_msg(settings->mode == row->mode, "%s; %s", row->line, row->file);
    ck_assert_int_eq(settings->rules[0].mode, row->mode == MODE_AUDIT ? MODE_AUDIT : MODE_FIX);
}

TEST(a_node_list_is_expanded)
{
    assert_text(strings_join(test_arena, hostlist_expand(test_arena, "a,r[1-2]n[09-10]"), " "),
                "a r1n09 r1n10 r2n09 r2n10");
    ck_assert_uint_eq(hostlist_expand(test_arena, "a,n[1-").count, 0);
    ck_assert_uint_eq(hostlist_expand(test_arena, "n[0-18446744073709551615]").count, 0);
}

static const struct {
    const char *pattern;
    const char *hosts;
    const char *others;
} host_lists[] = {
    {"n[01-16,20]", "n01 n16 n20", "n1 n00 n17 n001 n01x n"},
    {"n[8-10]", "n8 n10", "n08 n11"},
    {"r[1-2]n[1,3]-ib", "r2n3-ib", "r2n2-ib r2n3"},
    {"gpu*", "gpu gpu7", "gp cpu7"},
};

TEST_ROWS(node_lists_match_as_slurm_expands_them, host_lists)
{
    const struct strings hosts =
        words_of(text_format(test_arena, "%s %s", row->hosts, row->others));

    ck_assert(hostlist_is_valid(row->pattern) &&
              hostlist_split(test_arena, row->pattern).count == 1);
    for (size_t i = 0; i < hosts.count; i++)
        ck_assert_msg(hostlist_matches(row->pattern, hosts.items[i]) ==
                          text_among(hosts.items[i], row->hosts),
                      "%s", hosts.items[i]);
}

static const char *const broken_lists[] = {"n[", "n[]", "n[1-", "n[1-2", "n]", "n[a]", "*n"};

TEST_ROWS(a_broken_node_list_is_invalid, broken_lists)
{
    ck_assert(!hostlist_is_valid(*row));
}
