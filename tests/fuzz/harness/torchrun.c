/* Python's variables and words, one to a line; and after a NUL, a file that they may name. */
#include "../fuzz.h"
#include "command/command.h"
#include "command/python.h"
#include "node/node.h"
#include "process/connections.h"
#include "program/identify.h"
#include "runtime/torch.h"

void fuzz(struct arena *arena, const struct input *input)
{
    const struct strings lines = strings_fields(arena, input->text, "\n");
    struct program *program = program_new(arena);
    struct command *command = program->command;

    fuzz_put("/lib/input", input->rest);
    python_behind_shell(arena, "/lib/input");
    port_use_parse(arena, input->text, lines, 80);

    program->unknown = command->name = "python";
    strings_add(arena, &command->argv, command->name);
    strings_add(arena, &command->env, "HOME=/");
    for (size_t i = 0; i < lines.count; i++)
        strings_add(arena, text_starts(lines.items[i], "PET_") ? &command->env : &command->argv,
                    lines.items[i]);
    program_describe_python(arena, program);

    const struct torch *torch = program->torch;
    assert(!torch->launcher || (torch->fewest > 0 && torch->fewest <= torch->most && *torch->host));
    fuzz_checks(arena, program, node_new(arena, NULL));
}
