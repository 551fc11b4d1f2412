/* A shell script, under bash and under dash. The rest is its arguments, one a line. */
#include "command/script.h"
#include "../fuzz.h"
#include "base/env.h"
#include "command/shell_state.h"
#include "command/variables.h"
#include "program/runtime.h"

static void follow(struct arena *arena, const struct input *input, const char *shell,
                   uint32_t tasks_per_node)
{
    const struct resolve_hints hints = {runtime_is_launcher, NULL, runtime_is_tuning_variable,
                                        tasks_per_node, runtime_is_python_launcher};
    const char *rest = text_slice(arena, input->rest.bytes, input->rest.size);
    const char *line = text_format(arena, "%s\n/script\n%s", shell, *rest ? rest : "app\na b");
    struct command command = {.env = strings_split(arena, "PATH=/bin,A=1,B=a  b,E=", ",")};
    const struct strings env = command.env;
    struct strings binders = {0};
    size_t work_done = 0;
    const struct shell_call call = {shell, strings_fields(arena, line, "\n"), NULL, &work_done};

    if (script_pass_through(arena, &call, &hints, &command, &binders)) {
        assert(command.argv.count == 0 && command.env.items == env.items &&
               command.overridden.count == 0);
        return;
    }
    assert(command.argv.count > 0 && text_is(env_get(command.env, "PATH"), "/bin"));
    for (size_t i = 0; i < command.argv.count; i++)
        assert(shell_is_known(command.argv.items[i]));
    for (size_t i = 0; i < command.env.count; i++)
        assert(shell_is_known(command.env.items[i]));
    for (size_t i = 0; i < command.overridden.count; i++)
        assert(!variable_steers_loading(command.overridden.items[i]));
    for (size_t i = 0; i < command.uncertain.count; i++)
        assert(!env_get(command.env, command.uncertain.items[i]));
}

void fuzz(struct arena *arena, const struct input *input)
{
    fuzz_put("/script", fuzz_span(input->text));
    follow(arena, input, "/bin/bash", 4);
    follow(arena, input, "/bin/dash", 0);
}
