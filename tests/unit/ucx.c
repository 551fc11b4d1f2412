/* A missed ucx.conf could cause a false refusal, so it is skipped only for a UCX known to lack it.
 */
#include "runtime/ucx.h"
#include "base/env.h"
#include "command/command.h"
#include "fixtures.h"
#include "program/files.h"
#include "program/mpi.h"
#include "program/parameters.h"
#include "program/program.h"
#include "program/runtime.h"

static const struct {
    const char *services;
    const char *tls;
} releases[] = {
    {"CODE='void ucs_config_parse_config_files(void) {}' lib l/libucs.so.0", "tcp"},
    {"lib l/libucs.so.0", NULL},
    /* It may be on a path that only the real loader sees. */
    {"lib elsewhere/libucs.so.0", "tcp"},
};

TEST_ROWS(ucx_conf_is_read_unless_ucx_is_too_old, releases)
{
    struct program *program = program_new(test_arena);
    struct program_files *files = program->files;

    program->command->env = words_of("HOME=home LD_LIBRARY_PATH=l");
    *program->mpi = (struct mpi){&intel_runtime, .initialised = true, .may_load_ucx = true};
    fixtures_make(text_format(test_arena, "exe app; lib l/libucp.so.0 -Wl,-z,nodefaultlib; %s",
                              row->services));
    put_file("home/ucx.conf", "UCX_TLS=tcp\n");
    assert_text(fixtures_load("LD_LIBRARY_PATH=l", &files->loader), NULL);
    files->closure = loader_closure(files->loader);
    files->mpi = files_executable(files);
    ucx_runtime.describe(test_arena, program);
    assert_text(env_get(program->parameters->entries, "UCX_TLS"), row->tls);
}

static const struct {
    const char *text;
    const char *tls;
    bool unsure;
} conf_files[] = {
    {"UCX_TLS=rc\nUCX_TLS = tcp ; for now\n; UCX_TLS=ud\n", "tcp"},
    {"[any]\nUCX_TLS: tcp\n", "tcp"},
    {"[one]\nCPU model=Grace\nUCX_BCOPY_BW=1\n[any]\nUCX_TLS=rc\n", "rc"},
    {"[one]\nCPU model=Grace\nUCX_TLS=rc\n", "rc", true},
};

TEST_ROWS(a_section_for_some_processors_proves_nothing, conf_files)
{
    struct program *program = program_new(test_arena);

    put_file("ucx.conf", row->text);
    ucx_read_files(test_arena, program, "prefix");
    assert_text(env_get(program->parameters->entries, "UCX_TLS"), row->tls);
    ck_assert(program->parameters->unsure == row->unsure);
}
