#include "runtime/program.h"

#include <string.h>

#include "base/bounds.h"
#include "base/file.h"
#include "base/number.h"
#include "command/resolve.h"
#include "runtime/gasnet.h"
#include "runtime/initialiser.h"
#include "runtime/mpi.h"
#include "runtime/openmpi.h"
#include "runtime/pmi.h"
#include "runtime/ucx.h"

/* A section up to this size is read without asking whether it could hold anything. */
#define SMALL_SECTION_BYTES (256 * KIB)

/* Returns NULL, or which limit the executable is past. */
static const char *scan_executable(struct arena *arena, const struct object *executable,
                                   struct marks *marks)
{
    /* Every MPI and GASNet asks for the host's name, so a dynamic program that does not has
     * neither linked in, and its constants, perhaps gigabytes, can stay unread. */
    const bool may_hold_runtime =
        !executable->interpreter || object_import(executable, "gethostname");
    const struct span sections[] = {object_section(executable, ".data"),
                                    object_section(executable, ".rodata")};

    for (size_t i = 0; i < COUNT_OF(sections); i++) {
        if (sections[i].size > SMALL_SECTION_BYTES && !may_hold_runtime)
            continue;
        if (sections[i].size > MAX_SECTION_BYTES)
            return text_format(arena, "%s has a section past the limit of %s", executable->path,
                               size_text(arena, MAX_SECTION_BYTES));
        marks_scan(sections[i], marks);
    }
    return NULL;
}

static bool is_part_of_mpi(const struct program *program, const struct object *object)
{
    return object == program->mpi_object || object_exports(object, "fi_getinfo") ||
           (object != loader_closure(program->loader).objects[0] && openmpi_owns(object));
}

static void describe_psm2(struct closure closure, struct program *program)
{
    for (size_t i = 0; i < closure.count && !program->psm2_user; i++) {
        const struct import *import = object_import(closure.objects[i], "psm2_ep_open");
        if (import && !is_part_of_mpi(program, closure.objects[i])) {
            program->psm2_user = closure.objects[i]->path;
            program->executable_opens_psm2 = i == 0 && !import->weak;
        }
    }
    if (!program->psm2_user && !program->gasnet.conduit)
        return;

    const struct object *library = closure_exporter(closure, "psm2_ep_open");
    /* The function and multi-endpoint support came in the same release. */
    if (library)
        program->psm2_multi_ep = tri_from(object_exports(library, "psm2_get_capability_mask"));
}

static void describe_libraries(struct closure closure, struct program *program)
{
    const struct object *executable = closure.objects[0];

    program->registers_memory =
        executable != program->mpi_object &&
        (object_import(executable, "ibv_reg_mr") || object_import(executable, "ibv_reg_mr_iova2"));
    program->openmp = object_import(executable, "GOMP_parallel") ||
                      object_import(executable, "GOMP_parallel_start") ||
                      object_import(executable, "__kmpc_fork_call");
    program->nccl = closure_exporter(closure, "ncclCommInitRank");
    for (size_t i = 0; i < closure.count; i++)
        program->cray_gpu_transport |=
            text_starts(path_base(closure.objects[i]->path), "libmpi_gtl_");
    if (program->mpi.family == MPI_MPICH && closure_exporter(closure, "PMI_CRAY_Get_app_size")) {
        program->mpi.family = MPI_CRAY;
        program->mpi.name = "Cray MPICH";
    }
}

/* Returns NULL, or why the program is unknown after all. */
static const char *describe(struct arena *arena, struct closure closure, struct program *program)
{
    const struct object *preloaded = pmi_preloaded(closure);
    struct marks own = {0};

    if (preloaded)
        return text_format(arena, "the PMI library %s is preloaded", preloaded->path);

    const char *too_large = scan_executable(arena, closure.objects[0], &own);
    mpi_identify(arena, closure, &own, program);
    if (too_large && program->mpi.family == MPI_ABSENT)
        return too_large;
    /* What we did not read might be a GASNet, which changes what its MPI needs. */
    if (too_large && !program->mpi.doubt && !object_import(closure.objects[0], "MPI_Init"))
        program->mpi.doubt = too_large;
    gasnet_identify(arena, closure, &own, program);
    if (program->mpi.family == MPI_ABSENT && !program->gasnet.conduit &&
        initialiser_import(closure.objects[0]))
        return "its MPI library is not one that we recognise";

    describe_psm2(closure, program);
    ucx_describe(arena, closure, program);
    describe_libraries(closure, program);
    if (text_is(path_base(program->path), "hydra_pmi_proxy") && marks_have(&own, MARK_HYDRA_PMIX))
        program->role = ROLE_PMIX_INTOLERANT_DAEMON;
    return NULL;
}

struct program *program_identify(struct arena *arena, const struct command *command)
{
    struct program *program = arena_alloc(arena, sizeof *program);

    program->argv = command->argv;
    program->name = command->argv.count > 0 ? command->argv.items[0] : "";
    program->env = command->env;
    program->unknown = command->argv.count > 0 ? command->unknown : "there is no command";
    if (program->unknown)
        return program;

    const struct resolution resolution = resolve_command(arena, command, program);
    if (program->unknown)
        return program;
    program->loader = loader_new(arena, program->env, program->directory);
    program->unknown = loader_run(program->loader, program->path);
    if (!program->unknown && resolution.extension)
        program->unknown = loader_add(program->loader, resolution.extension);
    if (!program->unknown)
        program->unknown = describe(arena, loader_closure(program->loader), program);
    if (resolution.extension && program->mpi.initialised)
        program->mpi.doubt = "Python code that imports mpi4py need not start MPI";
    return program;
}

static bool object_holds_text(const struct object *object, const char *text)
{
    const struct span sections[] = {object_section(object, ".rodata"),
                                    object_section(object, ".data")};

    for (size_t i = 0; i < COUNT_OF(sections); i++)
        if (sections[i].size > MAX_SECTION_BYTES ||
            (sections[i].size > 0 &&
             memmem(sections[i].bytes, sections[i].size, text, strlen(text))))
            return true;
    return false;
}

bool program_holds_text(const struct program *program, const char *text)
{
    const struct object *executable = loader_closure(program->loader).objects[0];

    return object_holds_text(executable, text) ||
           (program->mpi_caller && program->mpi_caller != executable &&
            object_holds_text(program->mpi_caller, text));
}

const char *program_runtime(struct arena *arena, const struct program *program)
{
    struct strings names = {0};

    if (program->gasnet.conduit)
        strings_add(arena, &names,
                    text_format(arena, "GASNet (%s conduit)", program->gasnet.conduit));
    if (program->mpi.family != MPI_ABSENT)
        strings_add(arena, &names, program->mpi.name);
    if (program->nccl)
        strings_add(arena, &names, "NCCL");
    if (program->psm2_user && !program->gasnet.conduit)
        strings_add(arena, &names, "PSM2");
    if (program->registers_memory && !program->gasnet.conduit)
        strings_add(arena, &names, "verbs");
    return names.count > 0 ? strings_join(arena, names, " and ") : NULL;
}

bool program_is_serial(const struct program *program)
{
    return !program->unknown && !program->mpi.initialised && !program->gasnet.conduit;
}

bool program_is_parallel(const struct program *program)
{
    return program->mpi.initialised || program->gasnet.conduit || program->nccl ||
           program->psm2_user || program->registers_memory;
}
