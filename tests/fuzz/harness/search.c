/* From a command to its libraries and findings. The text is "VARIABLE=VALUE... COMMAND...", and
 * the rest becomes the file /lib/input, which may be used as a program, library or script. */
#include "../fuzz.h"
#include "command/command.h"
#include "node/node.h"
#include "program/identify.h"
#include "program/mpi.h"
#include "program/pmi.h"
#include "program/program.h"
#include "program/runtime.h"

void fuzz(struct arena *arena, const struct input *input)
{
    struct command_line command = {.argv = strings_split(arena, input->text, " \n")};
    struct node *node = node_new(arena, NULL);

    while (command.argv.count > 0 && strchr(command.argv.items[0], '=')) {
        strings_add(arena, &command.env, command.argv.items[0]);
        command.argv = strings_from(command.argv, 1);
    }
    fuzz_put("/lib/input", input->rest);

    struct program *program = program_identify(arena, &command);
    assert(program->unknown || program->command->path);
    if (!program->unknown && program->mpi->runtime && program->mpi->runtime->pmi_library_variable)
        pmi_find_libraries(arena, program, strings_split(arena, "/lib", " "));
    node_read_adapters(arena, node, false);
    fuzz_checks(arena, program, node);
}
