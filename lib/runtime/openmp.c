/* OpenMP, as GCC and LLVM compile it. */
#include "program/files.h"
#include "program/libraries.h"
#include "program/program.h"
#include "program/runtime.h"

static void describe(struct arena *arena, struct program *program)
{
    const struct object *executable = files_executable(program->files);

    (void)arena;
    program->libraries->openmp = object_import(executable, "GOMP_parallel") ||
                                 object_import(executable, "GOMP_parallel_start") ||
                                 object_import(executable, "__kmpc_fork_call");
    program->libraries->links_openmp =
        closure_exporter(program->files->closure, "omp_get_max_threads");
}

const struct runtime openmp_runtime = {
    .name = "OpenMP",
    .describe = describe,
};
