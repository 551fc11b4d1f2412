/* Cray MPICH. Its PMI and its network are not known to us, and so get no verdict. */
#include "base/file.h"
#include "program/files.h"
#include "program/mpi.h"
#include "program/program.h"
#include "program/runtime.h"
#include "runtime/mpich.h"

static void describe(struct arena *arena, struct program *program)
{
    const struct closure closure = program->files->closure;

    (void)arena;
    for (size_t i = 0; i < closure.count; i++)
        program->mpi->links_gpu_transport |=
            text_starts(path_base(closure.objects[i]->path), "libmpi_gtl_");
}

const struct runtime cray_runtime = {
    .name = "Cray MPICH",
    .signature = {.marks = {"CRAY MPICH"},
                  .derived_from = &mpich_runtime,
                  .companion_symbol = "PMI_CRAY_Get_app_size"},
    .describe = describe,
    .gpu_control_variable = "GPU_SUPPORT_ENABLED",
    .omnipath_settings = mpich_omnipath_settings,
};
