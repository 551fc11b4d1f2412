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

const struct runtime verbs_runtime = {
    .name = "verbs",
    .describe = describe,
    .choose_transport = choose_transport,
    .label = label,
    .abilities = abilities,
};
