#include "runtime/pmix_store.h"

#include <string.h>

#include "base/assignments.h"
#include "base/env.h"
#include "base/file.h"
#include "program/files.h"
#include "program/parameters.h"
#include "program/program.h"

/* In this release alone, a client reads other nodes' data straight from the server's shared
 * memory, where keys are numbered differently from its own. One newer or older side avoids that. */
#define FAULTY_RELEASE "5.0.2"
#define FAULTY_STORE "shmem2"

/* What PMIx_Get_version() returns starts with this. */
#define VERSION_PREFIX "OpenPMIx "

/* Open MPI 5.0.3 bundles it as 5.0.2rc2. */
static bool is_faulty_release(const char *version)
{
    return text_is(version, FAULTY_RELEASE) || text_starts(version, FAULTY_RELEASE "rc");
}

static const char *stores_in_file(struct arena *arena, const char *directory, const char *name)
{
    return env_value(assignments_parse(arena, parameters_read_file(arena, &(struct parameters){0},
                                                                   directory, name)),
                     "gds");
}

/* NULL stands for all of them. */
static const char *stores_of_client(struct arena *arena, const struct program *program,
                                    const char *library)
{
    const char *stores = program_variable(program, PMIX_STORE_VARIABLE);

    if (!stores)
        stores = stores_in_file(arena, program_variable(program, "HOME"), ".pmix/mca-params.conf");
    if (!stores)
        stores = stores_in_file(arena, path_directory(arena, path_real(arena, library)),
                                "../etc/pmix-mca-params.conf");
    return stores;
}

const char *pmix_store_faulty_client(struct arena *arena, const struct program *program)
{
    /* The server sets both of these for each client. */
    if (!is_faulty_release(program_variable(program, "PMIX_VERSION")) ||
        !list_names(arena, program_variable(program, "PMIX_GDS_MODULE"), FAULTY_STORE))
        return NULL;

    const struct object *client = closure_exporter(program->files->closure, "PMIx_Init");
    if (!client)
        return NULL;

    const struct span version =
        mark_find_in(object_section(client, ".rodata"), VERSION_PREFIX FAULTY_RELEASE);
    return is_faulty_release(mark_word(arena, version, strlen(VERSION_PREFIX))) &&
                   list_allows(arena, stores_of_client(arena, program, client->path), FAULTY_STORE)
               ? client->path
               : NULL;
}
