#include "command/passage.h"

#include <string.h>

#include "base/env.h"
#include "base/file.h"
#include "base/index.h"
#include "command/shell_run.h"
#include "command/variables.h"
#include "command/wrapper.h"

/* A variable that the script changes, as the program gets it. */
struct passage_setting {
    const char *name;
    /* NULL if it is unset; SOME_TEXT if it is unknown, or not the same in all runs. */
    const char *value;
    const char *source;
    /* How many runs change it. */
    size_t runs;
    struct passage_setting *next;
};

static bool is_same(const char *value, const char *other)
{
    return value == other || (other && text_is(value, other));
}

static void join_value(struct passage_setting *setting, const char *value)
{
    if ((value && !shell_is_known(value)) || (setting->runs > 0 && !is_same(setting->value, value)))
        value = SOME_TEXT;
    setting->value = value;
}

static void join_variable(struct shell *shell, struct passage *passage,
                          const struct shell_variable *variable)
{
    struct passage_setting *setting = index_get(passage->settings_by_name, variable->name);

    if (!setting) {
        setting = arena_alloc(shell->arena, sizeof *setting);
        *setting = (struct passage_setting){variable->name, .next = passage->settings};
        passage->settings = setting;
        index_put(passage->settings_by_name, variable->name, setting);
    }
    if (variable->exported) {
        join_value(setting, variable->value);
        setting->source = setting->source ? setting->source : variable->source;
    } else {
        /* If it turns out to be inherited after all, the new value is exported too. */
        const bool may_be_exported =
            variable->value && shell_inherited(shell, variable->name)->may_be_unset;
        join_value(setting, may_be_exported ? SOME_TEXT : NULL);
    }
    setting->runs++;
}

static bool all_known(struct strings words)
{
    for (size_t i = 0; i < words.count; i++)
        if (!shell_is_known(words.items[i]))
            return false;
    return true;
}

/* What follows wrappers such as numactl, whose own options may differ from task to task. */
static struct strings without_binders(struct shell *shell, struct passage *passage)
{
    struct command inner = {.argv = shell->run.program};

    for (;;) {
        const struct strings words = inner.argv;
        const struct wrapper *wrapper = wrapper_find(path_base(words.items[0]));
        inner.name = words.items[0];
        if (!wrapper || !wrapper_is_binder(wrapper) || !shell_is_known(inner.name) ||
            !shell_spend(shell, 0) || wrapper_strip(shell->arena, wrapper, &inner))
            return words;
        /* Unknown text might be an option that starts nothing. */
        for (size_t i = 0; i < words.count - inner.argv.count; i++)
            if (strstr(words.items[i], SOME_TEXT))
                return words;
        if (!strings_has(passage->binders, inner.name))
            strings_add(shell->arena, &passage->binders, inner.name);
    }
}

static bool are_same_words(struct strings words, struct strings others)
{
    bool same = words.count == others.count;

    for (size_t i = 0; i < words.count && same; i++)
        same = text_is(words.items[i], others.items[i]);
    return same;
}

static void join_run(struct shell *shell, struct passage *passage)
{
    const struct strings argv = without_binders(shell, passage);
    const size_t first = shell->run.program.count - argv.count;

    if (!all_known(argv) || (passage->runs > 0 && !are_same_words(argv, passage->argv)))
        shell_object(shell, "may not give every task the same command");
    passage->argv = argv;
    for (size_t i = first; i < shell->run.program_sources.count && !passage->argv_source; i++)
        passage->argv_source = shell->run.program_sources.items[i];
    for (size_t i = 0; i < shell->run.variable_count; i++)
        if (shell->variables[i].changed)
            join_variable(shell, passage, &shell->variables[i]);
    passage->runs++;
}

static void finish_setting(struct shell *shell, const struct passage *passage,
                           struct passage_setting *setting)
{
    const char *name = setting->name;

    if (setting->runs < passage->runs)
        join_value(setting, shell_inherited(shell, name)->value);
    if (!text_is(setting->value, SOME_TEXT))
        return;
    /* The rank may have chosen the branch that set it. */
    if (!setting->source)
        setting->source = shell->first_source;
    if (!variable_places_task(name) &&
        (variable_affects_start(name) || shell->hints->is_tuning_variable(shell->arena, name)))
        shell_object(shell, "gives %s a value that cannot be told", name);
}

struct passage passage_find(struct shell *shell, const struct shell_command *script)
{
    const struct shell_run start = shell->run;
    struct passage passage = {.settings_by_name = index_new(shell->arena)};

    do {
        shell->run = start;
        shell_follow(shell, script);
        if (!shell->objection.clause)
            join_run(shell, &passage);
    } while (!shell->objection.clause && shell_plan_next_run(shell));
    for (struct passage_setting *setting = passage.settings; setting; setting = setting->next)
        finish_setting(shell, &passage, setting);
    return passage;
}

/* One copy, however many variables change. */
static struct strings changed_env(struct arena *arena, const struct passage *passage,
                                  struct strings old)
{
    struct strings env = {0};

    for (size_t i = 0; i < old.count; i++)
        if (!index_get(passage->settings_by_name,
                       text_slice(arena, old.items[i], strcspn(old.items[i], "="))))
            strings_add(arena, &env, old.items[i]);
    for (const struct passage_setting *setting = passage->settings; setting;
         setting = setting->next)
        if (setting->value && shell_is_known(setting->value))
            strings_add(arena, &env, text_format(arena, "%s=%s", setting->name, setting->value));
    return env;
}

void passage_apply(const struct shell *shell, const struct passage *passage, const char *place,
                   struct command *command)
{
    struct arena *arena = shell->arena;

    command->argv = passage->argv;
    command->env = changed_env(arena, passage, command->env);
    command->uses_job_variable |= shell->uses_job_variable;
    if (!command->task_source)
        command->task_source = shell->first_source;
    if (passage->argv_source && !command->task_difference)
        command->task_difference =
            text_format(arena, "%s makes an argument from %s", place, passage->argv_source);
    for (const struct passage_setting *setting = passage->settings; setting;
         setting = setting->next) {
        /* Even one that is not exported: it would be, once a fix had put it in the environment. */
        strings_add(arena, &command->overridden, setting->name);
        if (text_is(setting->value, SOME_TEXT))
            strings_add(arena, &command->uncertain, setting->name);
        if (setting->source && !variable_places_task(setting->name) && !command->task_difference)
            command->task_difference =
                text_format(arena, "%s sets %s from %s", place, setting->name, setting->source);
    }
}
