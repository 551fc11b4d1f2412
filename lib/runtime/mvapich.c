/* MVAPICH 3 and later. */
#include "program/files.h"
#include "program/mpi.h"
#include "program/program.h"
#include "program/runtime.h"
#include "runtime/mpich.h"

/* Version 3 renamed the binding variables from MV2_ to MVP_, and version 4 has neither spelling. */
#define OLD_AFFINITY "MV2_ENABLE_AFFINITY"
#define NEW_AFFINITY "MVP_ENABLE_AFFINITY"

static const char *const marks[] = {OLD_AFFINITY, NEW_AFFINITY, NULL};

static void describe(struct arena *arena, struct program *program)
{
    mpich_describe(arena, program);
    for (const char *const *mark = marks; *mark; mark++)
        if (marks_have(&program->files->mpi_marks, *mark))
            strings_add(arena, &program->mpi->features, *mark);
}

static bool ignores_old_spelling(const struct program *program)
{
    return !strings_has(program->mpi->features, OLD_AFFINITY);
}

static bool ignores_new_spelling(const struct program *program)
{
    return !strings_has(program->mpi->features, NEW_AFFINITY);
}

static const struct stale_variables stale_variables[] = {
    {OLD_AFFINITY " MV2_CPU_BINDING_LEVEL MV2_CPU_BINDING_POLICY MV2_CPU_MAPPING",
     ignores_old_spelling, "bind with srun's --cpu-bind"},
    {NEW_AFFINITY " MVP_CPU_BINDING_LEVEL MVP_CPU_BINDING_POLICY MVP_CPU_MAPPING",
     ignores_new_spelling, "bind with srun's --cpu-bind"},
    {0},
};

const struct runtime mvapich_runtime = {
    .name = "MVAPICH",
    .signature = {.marks = {"MVAPICH Version"}, .derived_from = &mpich_runtime},
    .marks = marks,
    .variable_prefixes = "MVP_",
    .stale_variables = stale_variables,
    .describe = describe,
    .choose_transport = mpich_choose_transport,
    .control_prefix = "MVP_",
    .omnipath_settings = mpich_omnipath_settings,
};
