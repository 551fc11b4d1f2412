/* libibverbs, where the executable calls it directly. */
#include "program/files.h"
#include "program/libraries.h"
#include "program/program.h"
#include "program/runtime.h"
#include "program/transport.h"
#include "runtime/gasnet.h"

static void describe(struct arena *arena, struct program *program)
{
    const struct object *executable = files_executable(program->files);

    (void)arena;
    program->libraries->registers_memory =
        executable != program->files->mpi &&
        (object_import(executable, "ibv_reg_mr") || object_import(executable, "ibv_reg_mr_iova2"));
}

static void choose_transport(struct transport_choice *choice)
{
    if (choice->program->libraries->registers_memory)
        transport_use_unmeasured_verbs(choice, USE_MAYBE, "the program's own verbs code");
}

static const char *label(struct arena *arena, const struct program *program)
{
    (void)arena;
    return program->libraries->registers_memory && !program->gasnet->conduit ? "verbs" : NULL;
}

static unsigned abilities(const struct program *program)
{
    return program->libraries->registers_memory ? USES_FABRIC : 0;
}

static const struct failure_text failures[] = {
    {TEXT_CAUSE,
     "memlock-hard",
     {"ibv_reg_mr failed", "ibv_reg_mr() failed", "Couldn't register MR"},
     "the task could not register memory with the adapter, for its memlock limit or a small "
     "translation table",
     "run `srun --hpccheck=dry-run` with the same options, which measures both and names the cure",
     "the sources of GASNet and perftest"},
    {TEXT_NOTICE,
     "memlock-hard",
     {"RLIMIT_MEMLOCK is"},
     "the memlock limit is too low for verbs",
     RAISE_MEMLOCK,
     "libibverbs's source",
     .with = "libibverbs"},
    {0},
};

const struct runtime verbs_runtime = {
    .name = "verbs",
    .failures = failures,
    .describe = describe,
    .choose_transport = choose_transport,
    .label = label,
    .abilities = abilities,
};
