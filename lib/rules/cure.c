#include "rules/cure.h"

#include "base/quote.h"
#include "command/command.h"
#include "program/program.h"

const char *cure_srun_option(const struct findings *out, const struct srunline *line,
                             const char *option, const char *value)
{
    const char *wanted = value ? say(out, "%s=%s", option, quote_word(out->arena, value)) : option;
    const struct srun_option *given = srunline_option(line, option);

    if (given)
        return say(out, "replace %s with %s", given->typed, wanted);
    /* srun takes --mpi only in the first component of a heterogeneous step. */
    return say(out, "add %s to this srun%s", wanted,
               line->components > 1 ? ", before the first colon" : "");
}

const char *cure_env_before_program(const struct facts *facts, const struct findings *out,
                                    const char *env_arguments)
{
    return say(out, "put `env %s` just before %s", env_arguments, program_name(facts->program));
}

const char *cure_of_fix(const struct facts *facts, const struct findings *out,
                        const struct finding *finding)
{
    struct strings commands = {0};
    struct text removals = {.arena = out->arena};
    struct text assignments = {.arena = out->arena};
    bool is_overridden = false;

    for (size_t i = 0; i < finding->edit_count; i++) {
        const struct edit *edit = &finding->edits[i];
        is_overridden |= command_overrides(facts->program->command, edit->name);
        if (edit->value) {
            const char *setting =
                say(out, "%s=%s", edit->name, quote_word(out->arena, edit->value));
            strings_add(out->arena, &commands, say(out, "export %s", setting));
            text_addf(&assignments, " %s", setting);
        } else {
            strings_add(out->arena, &commands, say(out, "unset %s", edit->name));
            text_addf(&removals, " -u %s", edit->name);
        }
    }
    if (!is_overridden)
        return strings_join(out->arena, commands, "; ");
    /* env takes its options before its assignments. */
    text_add(&removals, text_string(&assignments));
    return cure_env_before_program(facts, out, text_trim(out->arena, text_string(&removals)));
}

const char *cure_both(const struct findings *out, const char *first, const char *second)
{
    if (!first || !second)
        return first ? first : second;
    return say(out, "%s, and %s", first, second);
}

const char *cure_module_load(struct arena *arena, const char *module)
{
    return text_format(arena, "module load %s", quote_word(arena, module));
}
