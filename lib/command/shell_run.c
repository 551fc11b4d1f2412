#include "command/shell_run.h"

#include <string.h>

#include "base/env.h"
#include "base/number.h"
#include "command/shell_test.h"
#include "command/variables.h"

/* Of bash and dash. A file of such a name is not what would run. */
static const char builtins[] =
    ". : [ alias bg bind break builtin caller cd chdir command compgen complete compopt continue "
    "declare dirs disown echo enable eval exec exit export false fc fg getopts hash help history "
    "jobs kill let local logout mapfile popd printf pushd pwd read readarray readonly return set "
    "shift shopt source suspend test times trap true type typeset ulimit umask unalias unset wait";

static struct shell_variable *variable_to_change(struct shell *shell, const char *name)
{
    struct shell_variable *variable = shell_variable(shell, name);

    if (variable_steers_loading(name))
        shell_object(shell, "changes %s, which decides what is loaded", name);
    else if (variable_is_shells(name))
        shell_object(shell, "changes %s, which belongs to the shell", name);
    else if (variable->is_array)
        shell_object(shell, "changes the array %s", name);
    variable->changed = true;
    variable->may_be_unset = false;
    variable->source = shell->run.source;
    return variable;
}

static void assign_array(struct shell *shell, const struct shell_word *word)
{
    struct shell_fields fields = {0};

    for (const struct shell_word *element = word->elements; element; element = element->next)
        shell_expand_fields(shell, element, &fields);

    struct shell_variable *array = variable_to_change(shell, word->name);
    if (fields.vague || array->exported)
        shell_object(shell, "has an array that is not understood");
    array->value = NULL;
    array->is_array = true;
    array->elements = fields.words;
}

static void assign(struct shell *shell, const struct shell_word *word)
{
    shell->run.source = NULL;
    if (word->is_array) {
        assign_array(shell, word);
        return;
    }

    const char *value = shell_expand_value(shell, word->parts);
    variable_to_change(shell, word->name)->value = value;
}

static void mark_exported(struct shell *shell, const char *name)
{
    struct shell_variable *variable = shell_variable(shell, name);

    if (variable->is_array || variable_is_shells(name))
        shell_object(shell, "exports %s, which is no ordinary variable", name);
    variable->exported = true;
}

static bool is_name(const char *text)
{
    return text && *text && text[shell_name_length(text)] == '\0';
}

/* Before version 0.5.11, dash split the values that export was given. */
static bool may_be_split(const struct shell *shell, const struct shell_word *word,
                         const char *value)
{
    bool has_unquoted_expansion = false;

    for (const struct shell_part *part = word->parts; part; part = part->next)
        has_unquoted_expansion |= part->kind != PART_TEXT && !part->quoted;
    return !shell->is_bash && has_unquoted_expansion && strpbrk(value, " \t\n" SOME_TEXT);
}

/* All of its words are expanded before any is assigned. */
static void run_export(struct shell *shell, const struct shell_word *words)
{
    struct strings values = {0};
    struct strings sources = {0};
    size_t index = 0;

    for (const struct shell_word *word = words; word; word = word->next) {
        shell->run.source = NULL;
        const char *value = shell_expand_value(shell, word->parts);
        if (word->name ? may_be_split(shell, word, value) : !is_name(shell_word_plain(word)))
            shell_object(shell, "has an export that is not understood");
        strings_add(shell->arena, &values, value);
        strings_add(shell->arena, &sources, shell->run.source);
    }
    for (const struct shell_word *word = words; word && !shell->objection.clause;
         word = word->next, index++) {
        shell->run.source = sources.items[index];
        if (word->name)
            variable_to_change(shell, word->name)->value = values.items[index];
        mark_exported(shell, word->name ? word->name : values.items[index]);
    }
}

static bool run_unset(struct shell *shell, struct strings names)
{
    for (size_t i = 0; i < names.count; i++) {
        if (!is_name(names.items[i]) || shell->objection.clause)
            return false;

        struct shell_variable *variable = variable_to_change(shell, names.items[i]);
        variable->value = variable->source = NULL;
        variable->exported = false;
    }
    return true;
}

static bool run_shift(struct shell *shell, struct strings words)
{
    const uint64_t count = words.count == 0 ? 1 : number_or(words.items[0], UNLIMITED);

    if (words.count > 1 || count > shell->run.arguments.count)
        return false;
    shell->run.arguments = strings_from(shell->run.arguments, count);
    return true;
}

static bool set_option(struct shell *shell, const char *name, bool on)
{
    if (text_among(name, "e errexit"))
        shell->run.exits_on_error = on;
    else if (text_among(name, "u nounset"))
        shell->run.rejects_unset = on;
    /* The trace expands PS4 before each command. */
    else if (text_among(name, "x xtrace"))
        return !env_get(shell->command->env, "PS4");
    else
        return shell->is_bash && text_is(name, "pipefail");
    return true;
}

size_t shell_take_options(struct shell *shell, struct strings words, size_t first)
{
    for (size_t i = first; i < words.count; i++) {
        const char *word = words.items[i];
        const size_t letters = strspn(word, "-+") == 1 ? strspn(word + 1, "eux") : 0;
        const bool is_named = strspn(word, "-+") == 1 && text_is(word + 1 + letters, "o") &&
                              i + 1 < words.count && strlen(words.items[i + 1]) > 1;
        bool understood = is_named || (letters > 0 && word[1 + letters] == '\0');
        for (size_t j = 1; j <= letters && understood; j++)
            understood = set_option(shell, (const char[]){word[j], '\0'}, word[0] == '-');
        if (!understood || (is_named && !set_option(shell, words.items[i + 1], word[0] == '-')))
            return i;
        i += is_named;
    }
    return words.count;
}

/* Any other limit may stop the program, or be one that a check reads. */
static bool is_harmless_limit(struct arena *arena, struct strings words)
{
    const char *line = strings_join(arena, words, " ");

    return words.count == 2 && (text_is(line, "-s unlimited") || text_is(line, "-c unlimited") ||
                                text_is(line, "-c 0"));
}

/* False if we cannot follow it. */
static bool run_builtin(struct shell *shell, struct shell_fields fields)
{
    const char *name = fields.words.items[0];
    const struct strings rest = strings_from(fields.words, 1);

    if (text_among(name, ": echo true false")) {
        shell->run.succeeded = text_is(name, "false") ? TRI_NO : TRI_YES;
        return true;
    }
    if (text_among(name, "[ test")) {
        shell->run.succeeded = shell_test(shell, fields);
        return true;
    }
    if (fields.vague)
        return false;
    if (text_is(name, "ulimit")) {
        shell->run.succeeded = TRI_UNKNOWN;
        return is_harmless_limit(shell->arena, rest);
    }
    if (text_is(name, "set"))
        return shell_take_options(shell, rest, 0) == rest.count;
    if (text_is(name, "shift"))
        return run_shift(shell, rest);
    return text_is(name, "unset") && run_unset(shell, rest);
}

/* In `A=1 B=$A program`, shells disagree on which A is meant. */
static void assign_for_program(struct shell *shell, const struct shell_word *words)
{
    struct strings values = {0};
    size_t index = 0;

    for (const struct shell_word *word = words; word->name; word = word->next)
        strings_add(shell->arena, &values, shell_expand_value(shell, word->parts));
    for (const struct shell_word *word = words; index < values.count; word = word->next, index++) {
        assign(shell, word);
        mark_exported(shell, word->name);

        struct shell_variable *variable = shell_variable(shell, word->name);
        if (!text_is(variable->value, values.items[index]))
            variable->value = SOME_TEXT;
    }
}

static void start_program(struct shell *shell, const struct shell_command *command,
                          struct shell_fields fields)
{
    struct shell_run *run = &shell->run;

    run->replaced_by_program = text_is(fields.words.items[0], "exec");
    run->program = strings_from(fields.words, run->replaced_by_program);
    run->program_sources = strings_from(fields.sources, run->replaced_by_program);
    run->succeeded = TRI_UNKNOWN;
    if (fields.vague)
        shell_object(shell, "has a command whose words cannot be told");
    else if (run->program.count == 0 || strspn(run->program.items[0], "-%") > 0 ||
             strchr(run->program.items[0], '='))
        shell_object(shell, "has a command that is not understood");
    assign_for_program(shell, command->words);
}

static void run_simple(struct shell *shell, const struct shell_command *command)
{
    const struct shell_word *first = command->words;
    struct shell_fields fields = {0};

    shell->run.succeeded = TRI_YES;
    shell->run.source = NULL;
    while (first && first->name)
        first = first->next;

    const bool is_export = first && first == command->words &&
                           text_is(shell_word_plain(first), "export") &&
                           !strings_has(shell->functions, "export");
    if (is_export) {
        run_export(shell, first->next);
        return;
    }
    for (const struct shell_word *word = first; word; word = word->next)
        shell_expand_fields(shell, word, &fields);
    if (fields.words.count == 0) {
        for (const struct shell_word *word = command->words; word != first; word = word->next)
            assign(shell, word);
        return;
    }

    const char *name = fields.words.items[0];
    if (strings_has(shell->functions, name))
        shell_object(shell, "calls the exported function %s", name);
    else if (text_is(name, "exec") || !text_among(name, builtins))
        start_program(shell, command, fields);
    else if (first != command->words || !run_builtin(shell, fields))
        shell_object(shell, "uses \"%s\"", name);
}

static bool has_succeeded(struct shell *shell)
{
    const bool succeeded = shell_decide(shell, shell->run.succeeded);

    shell->run.succeeded = succeeded ? TRI_YES : TRI_NO;
    return succeeded;
}

static bool has_ended(const struct shell *shell)
{
    return shell->objection.clause || shell->run.replaced_by_program;
}

static bool any_matches(struct shell *shell, const char *subject, const struct shell_word *patterns)
{
    for (const struct shell_word *pattern = patterns; pattern; pattern = pattern->next)
        if (shell_spend(shell, 0) && shell_decide(shell, shell_matches(shell, subject, pattern)))
            return true;
    return false;
}

/* NOLINTBEGIN(misc-no-recursion): commands nest, no deeper than MAX_SHELL_DEPTH. */
static void run_list(struct shell *shell, const struct shell_command *list, bool is_tested);

static void run_branches(struct shell *shell, const struct shell_command *command, bool is_tested)
{
    const char *subject = command->words ? shell_expand_word(shell, command->words) : NULL;
    const struct shell_branch *branch = command->branches;

    for (; branch && !has_ended(shell); branch = branch->next) {
        run_list(shell, branch->condition, true);
        if (subject ? any_matches(shell, subject, branch->patterns)
                    : !branch->condition || has_succeeded(shell))
            break;
    }
    shell->run.succeeded = TRI_YES;
    if (branch)
        run_list(shell, branch->body, is_tested);
}

/* set -e spares a command whose status is tested, and all within it. */
static void run_command(struct shell *shell, const struct shell_command *command, bool is_tested)
{
    struct shell_run *run = &shell->run;
    const bool has_branches = command->kind == COMMAND_IF || command->kind == COMMAND_CASE;

    /* A refusal would lose the later command's work, and a fix would reach it too. */
    if (run->program.count > 0) {
        const char *name = run->program.items[0];
        shell_object(shell, "goes on after it runs %s", shell_is_known(name) ? name : "a program");
        return;
    }
    run->line = command->line;
    if (has_branches)
        run_branches(shell, command, is_tested);
    else if (command->kind == COMMAND_TEST)
        run->succeeded = shell_test_words(shell, command->words);
    else
        run_simple(shell, command);
    if (run->exits_on_error && !is_tested && !has_branches && run->succeeded != TRI_YES &&
        run->program.count == 0)
        shell_object(shell, "may stop under set -e");
    if (command->negated && run->program.count > 0)
        shell_object(shell, "expects its program to fail");
    else if (command->negated)
        run->succeeded = has_succeeded(shell) ? TRI_NO : TRI_YES;
}

static void run_list(struct shell *shell, const struct shell_command *list, bool is_tested)
{
    for (const struct shell_command *command = list;
         command && !has_ended(shell) && shell_spend(shell, 0); command = command->next)
        if (command->link == LINK_ALWAYS || has_succeeded(shell) == (command->link == LINK_AND))
            run_command(shell, command,
                        is_tested || command->negated ||
                            (command->next && command->next->link != LINK_ALWAYS));
}
/* NOLINTEND(misc-no-recursion) */

void shell_follow(struct shell *shell, const struct shell_command *script)
{
    run_list(shell, script, false);
    shell->run.line = 0;
    if (shell->run.program.count == 0)
        shell_object(shell, "may end without starting a program");
}
