#include "runtime/psm2.h"

#include <string.h>

#include "base/env.h"
#include "program/files.h"
#include "program/libraries.h"
#include "program/mpi.h"
#include "program/parameters.h"
#include "program/program.h"
#include "program/runtime.h"
#include "runtime/gasnet.h"

static bool is_part_of_mpi(const struct program *program, const struct object *object)
{
    const struct runtime *mpi = program->mpi->runtime;

    return object == program->files->mpi || object_exports(object, "fi_getinfo") ||
           (object != files_executable(program->files) && mpi && mpi->owns && mpi->owns(object));
}

static void describe(struct arena *arena, struct program *program)
{
    const struct closure closure = program->files->closure;

    (void)arena;
    for (size_t i = 0; i < closure.count && !program->libraries->psm2_user; i++) {
        const struct import *import = object_import(closure.objects[i], "psm2_ep_open");
        if (import && !is_part_of_mpi(program, closure.objects[i])) {
            program->libraries->psm2_user = closure.objects[i]->path;
            program->libraries->executable_opens_psm2 = i == 0 && !import->weak;
        }
    }
    if (!program->libraries->psm2_user && !program->gasnet->conduit)
        return;

    const struct object *library = closure_exporter(closure, "psm2_ep_open");
    /* The function and multi-endpoint support came in the same release. */
    if (library)
        program->libraries->psm2_multi_ep =
            tri_from(object_exports(library, "psm2_get_capability_mask"));
}

bool psm2_uses_adapter(const struct program *program)
{
    const char *devices = program_variable(program, "PSM2_DEVICES");

    if (!devices)
        devices = env_value(program->parameters->entries, "OMPI_MCA_mtl_psm2_devices");
    /* "ips" is its other name. */
    return !devices || strcasestr(devices, "hfi") || strcasestr(devices, "ips");
}

static const char *label(struct arena *arena, const struct program *program)
{
    (void)arena;
    return program->libraries->psm2_user && !program->gasnet->conduit ? "PSM2" : NULL;
}

static unsigned abilities(const struct program *program)
{
    return program->libraries->psm2_user ? USES_FABRIC : 0;
}

static const struct failure_text failures[] = {
    {TEXT_CAUSE,
     "psm2-multi-ep",
     {"Exceeded supported amount of endpoints"},
     "two libraries in the process each need a PSM2 endpoint, and it may open only one",
     "export PSM2_MULTI_EP=1; with Open MPI on one node, also OMPI_MCA_pml=ob1"},
    {TEXT_CAUSE,
     "psm2-contexts",
     {"PSM2 can't open hfi unit", "assign_context command failed"},
     "the node's tasks need more hardware contexts than Omni-Path has free",
     "run fewer tasks on each node, or give sbatch --exclusive",
     "PSM2's source"},
    {0},
};

const struct runtime psm2_runtime = {
    .name = "PSM2",
    .failures = failures,
    .variable_prefixes = "PSM2_ HFI_",
    .describe = describe,
    .label = label,
    .abilities = abilities,
};
