/* Which pairs of a PMIx server and client share the faulty store, and what is done about it. */
#include "runtime/pmix_store.h"

#include "program/files.h"
#include "scenario.h"

#define SERVER "PMIX_VERSION=5.0.2 PMIX_GDS_MODULE=shmem2,hash"

static const struct {
    const char *variables;
    const char *client;
    const char *site_file;
    bool is_faulty;
} pairs[] = {
    {SERVER, "5.0.2", "", true},
    {SERVER " PMIX_MCA_gds=^ds12", "5.0.2rc2", "gds = hash", true},
    {SERVER, "5.0.2", "# gds = hash\ngds_base_verbose = 1\n", true},
    {SERVER, "5.0.2", "gds = shmem2\r\ngds = hash\r\n", false},
    {SERVER " PMIX_MCA_gds=^shmem2", "5.0.2", "", false},
    {SERVER, "5.0.3", "", false},
    {SERVER, "5.0.20", "", false},
    {"PMIX_VERSION=5.0.3 PMIX_GDS_MODULE=shmem2,hash", "5.0.2", "", false},
    {"PMIX_VERSION=5.0.2 PMIX_GDS_MODULE=hash", "5.0.2", "", false},
    {"", "5.0.2", "", false},
};

TEST_ROWS(only_the_faulty_release_on_both_sides_counts, pairs)
{
    struct program *program = program_new(test_arena);
    struct loader *loader = loader_new(test_arena, (struct strings){0}, NULL);

    put_file("etc/pmix-mca-params.conf", row->site_file);
    put_file("lib/pmix.c",
             text_format(test_arena, "const char *PMIx_Init(void) { return \"OpenPMIx %s (x)\"; }",
                         row->client));
    shell("cc -shared -fPIC -o lib/libpmix.so lib/pmix.c");
    assert_text(loader_run(loader, "/bin/true"), NULL);
    assert_text(loader_add(loader, "lib/libpmix.so"), NULL);
    program->files->closure = loader_closure(loader);
    program->command->env = words_of(row->variables);
    ck_assert_int_eq(pmix_store_faulty_client(test_arena, program) != NULL, row->is_faulty);
}

static const struct verdict steps[] = {
    {"faulty-pmix", FIXES, "set PMIX_MCA_gds=hash;"},
    {"faulty-pmix layout=4", SILENT},
    {"faulty-pmix pmi2", SILENT},
    {"faulty-pmix linked-only", SILENT},
    {"", SILENT},
};
TEST_VERDICTS(pmix_store, CHECK_PMIX_STORE, "ompi5 " SERVER, steps)
