#include "command/shell_state.h"

#include <inttypes.h>
#include <string.h>

#include "base/env.h"
#include "base/index.h"
#include "base/number.h"
#include "command/variables.h"

/* Roughly what it takes to handle a piece of text, however short. */
enum {
    OVERHEAD_BYTES = 32
};

static const char slurm_numbers[] = "SLURM_PROCID SLURM_LOCALID SLURM_NODEID SLURM_TASK_PID";

void shell_object(struct shell *shell, const char *format, ...)
{
    va_list arguments;

    if (shell->objection.clause)
        return;
    va_start(arguments, format);
    shell->objection =
        (struct shell_objection){text_vformat(shell->arena, format, arguments), shell->run.line};
    va_end(arguments);
}

bool shell_spend(struct shell *shell, size_t bytes)
{
    shell->work_done += bytes + OVERHEAD_BYTES;
    if (shell->work_done > MAX_SHELL_WORK_BYTES && !shell->objection.clause)
        shell_object(shell, "is past the limit of %s of expansions over all its branches and tasks",
                     size_text(shell->arena, MAX_SHELL_WORK_BYTES));
    return !shell->objection.clause;
}

uint32_t shell_choose(struct shell *shell, uint32_t options)
{
    const size_t index = shell->run.choice_count;

    if (index == MAX_SHELL_CHOICES) {
        shell_object(shell, "is past the limit of %d open conditions", MAX_SHELL_CHOICES);
        return 0;
    }
    if (index >= shell->planned_choices)
        shell->choices[index] = (struct shell_choice){0, options};
    shell->run.choice_count++;
    return shell->choices[index].taken;
}

bool shell_decide(struct shell *shell, enum tri answer)
{
    return answer == TRI_UNKNOWN ? shell_choose(shell, 2) == 0 : answer == TRI_YES;
}

bool shell_plan_next_run(struct shell *shell)
{
    for (size_t count = shell->run.choice_count; count > 0; count--) {
        struct shell_choice *last = &shell->choices[count - 1];
        if (++last->taken < last->options) {
            shell->planned_choices = count;
            return true;
        }
    }
    return false;
}

bool shell_is_known(const char *value)
{
    return !strpbrk(value, SOME_NUMBER SOME_TEXT);
}

const char *shell_import(const char *text)
{
    return !text || shell_is_known(text) ? text : SOME_TEXT;
}

/* One of our own fixes, or a prolog, may still set or remove it. */
static bool may_yet_change(const struct shell *shell, const char *name)
{
    return text_is(name, "SLURM_STEP_ID") || text_starts(name, "PMI") ||
           shell->hints->is_tuning_variable(shell->arena, name);
}

static struct shell_variable describe_inherited(const struct shell *shell, const char *name)
{
    const struct command *command = shell->command;
    const char *value = env_get(command->env, name);
    struct shell_variable variable = {name, shell_import(value), .exported = value != NULL};
    const bool is_uncertain = strings_has(command->uncertain, name);

    if (command_overrides(command, name) && !is_uncertain && !variable_is_shells(name))
        return variable;
    variable.source = variable_differs_by_task(name) ? name : NULL;
    if (is_uncertain || variable_is_shells(name) || may_yet_change(shell, name)) {
        variable.value = SOME_TEXT;
        variable.may_be_unset = true;
        if (is_uncertain && !variable.source)
            variable.source = command->task_source;
    } else if (text_among(name, slurm_numbers)) {
        variable.value = SOME_NUMBER;
        variable.exported = true;
    } else if (variable.source) {
        variable.value = SOME_TEXT;
        variable.may_be_unset = !value;
    }
    return variable;
}

const struct shell_variable *shell_inherited(struct shell *shell, const char *name)
{
    struct shell_variable *variable = index_get(shell->inherited, name);

    if (!variable) {
        shell_spend(shell, KIB + shell->command->env.count);
        variable = arena_alloc(shell->arena, sizeof *variable);
        *variable = describe_inherited(shell, name);
        index_put(shell->inherited, name, variable);
        shell->uses_job_variable |= variable_describes_job(name);
    }
    return variable;
}

struct shell_variable *shell_variable(struct shell *shell, const char *name)
{
    struct shell_run *run = &shell->run;

    shell_spend(shell, strlen(name) + run->variable_count);
    for (size_t i = 0; i < run->variable_count; i++)
        if (text_is(shell->variables[i].name, name))
            return &shell->variables[i];
    if (run->variable_count == MAX_SHELL_VARIABLES) {
        shell_object(shell, "is past the limit of %d variables", MAX_SHELL_VARIABLES);
        return &shell->variables[0];
    }

    struct shell_variable *variable = &shell->variables[run->variable_count++];
    *variable = *shell_inherited(shell, name);
    /* Scripts list a value for each of a node's tasks, so it matters how many there are. */
    if (text_is(name, "SLURM_LOCALID") && text_is(variable->value, SOME_NUMBER) &&
        shell->hints->tasks_per_node > 0)
        variable->value = text_format(shell->arena, "%" PRIu32,
                                      shell_choose(shell, shell->hints->tasks_per_node));
    return variable;
}

void shell_note_source(struct shell *shell, const char *source)
{
    if (!shell->run.source)
        shell->run.source = source;
    if (!shell->first_source)
        shell->first_source = source;
}

const struct shell_variable *shell_read(struct shell *shell, const char *name)
{
    const struct shell_variable *variable = shell_variable(shell, name);

    shell_note_source(shell, variable->source);
    return variable;
}
