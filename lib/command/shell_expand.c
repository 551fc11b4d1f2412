#include "command/shell_expand.h"

#include <string.h>

#include "base/number.h"
#include "command/shell_arithmetic.h"

#define BLANKS " \t\n"

static struct shell_variable read_parameter(struct shell *shell, const char *name)
{
    const struct strings arguments = shell->run.arguments;
    struct shell_variable parameter = {name, SOME_NUMBER};

    if (shell_name_length(name) > 0)
        return *shell_read(shell, name);
    if (*name == '$')
        shell_note_source(shell, "$$");
    else if (*name == '#')
        parameter.value = text_format(shell->arena, "%zu", arguments.count);
    else if (*name == '0')
        parameter.value = SOME_TEXT;
    else if (*name != '?')
        parameter.value =
            (size_t)(*name - '1') < arguments.count ? arguments.items[*name - '1'] : NULL;
    return parameter;
}

static const char *value_or_empty(struct shell *shell, const struct shell_variable *variable)
{
    if (shell->run.rejects_unset && (!variable->value || variable->may_be_unset))
        shell_object(shell, "may stop under set -u, since $%s may be unset", variable->name);
    return variable->value ? variable->value : "";
}

/* Before version 4.4, bash took "$@" without arguments for an unset variable. */
static struct strings read_arguments(struct shell *shell)
{
    if (shell->run.rejects_unset && shell->run.arguments.count == 0)
        shell_object(shell, "may stop under set -u, since it has no arguments");
    for (size_t i = 0; i < shell->run.arguments.count; i++)
        if (!shell_spend(shell, strlen(shell->run.arguments.items[i])))
            return (struct strings){0};
    return shell->run.arguments;
}

static struct strings read_array(struct shell *shell, const char *name)
{
    const struct shell_variable *array = shell_read(shell, name);

    if (!array->is_array || array->elements.count == 0)
        shell_object(shell, "uses %s as an array that it has not filled", name);
    return array->elements;
}

/* NOLINTBEGIN(misc-no-recursion): expansions nest, no deeper than MAX_SHELL_DEPTH. */
static const char *expand_parameter(struct shell *shell, const struct shell_part *part)
{
    const struct shell_variable parameter = read_parameter(shell, part->text);

    if (parameter.is_array)
        shell_object(shell, "uses the array %s without an index", part->text);
    if (!part->condition)
        return value_or_empty(shell, &parameter);

    const bool tests_text = part->condition[0] == ':';
    const char *value = parameter.value;
    if (parameter.may_be_unset || (tests_text && value && strstr(value, SOME_TEXT))) {
        /* The shell may expand the word, so that must be safe. */
        shell_expand_value(shell, part->inner);
        return SOME_TEXT;
    }

    const bool has_value = value && (!tests_text || *value);
    if (text_ends(part->condition, "+"))
        return has_value ? shell_expand_value(shell, part->inner) : "";
    return has_value ? value : shell_expand_value(shell, part->inner);
}

static const char *expand_element(struct shell *shell, const struct shell_part *part)
{
    const struct strings elements = read_array(shell, part->text);
    const uint64_t index =
        number_or(shell_compute(shell, shell_expand_value(shell, part->inner)), UNLIMITED);
    struct shell_variable element = {part->text};

    if (index == UNLIMITED)
        element = (struct shell_variable){part->text, SOME_TEXT, .may_be_unset = true};
    else if (index < elements.count)
        element.value = elements.items[index];
    return value_or_empty(shell, &element);
}

static const char *part_value(struct shell *shell, const struct shell_part *part)
{
    switch (part->kind) {
    case PART_PARAMETER:
        return expand_parameter(shell, part);
    case PART_ARGUMENTS:
        return strings_join(shell->arena, read_arguments(shell), " ");
    case PART_ELEMENT:
        return expand_element(shell, part);
    case PART_LENGTH:
        return text_format(shell->arena, "%zu", read_array(shell, part->text).count);
    case PART_ARITHMETIC:
        return shell_compute(shell, shell_expand_value(shell, part->inner));
    case PART_TEXT:
        break;
    }
    return part->text;
}

static const char *expand_part(struct shell *shell, const struct shell_part *part)
{
    const char *value = shell->objection.clause ? "" : part_value(shell, part);

    return shell_spend(shell, strlen(value)) ? value : "";
}

const char *shell_expand_value(struct shell *shell, const struct shell_part *parts)
{
    struct text value = {.arena = shell->arena};

    if (parts && !parts->next)
        return expand_part(shell, parts);
    for (const struct shell_part *part = parts; part; part = part->next)
        text_add(&value, expand_part(shell, part));
    return text_string(&value);
}
/* NOLINTEND(misc-no-recursion) */

const char *shell_expand_word(struct shell *shell, const struct shell_word *word)
{
    const char *value = shell_expand_value(shell, word->parts);

    return word->name ? text_format(shell->arena, "%s=%s", word->name, value) : value;
}

/* The field that is being put together. Even empty quotes begin one. */
struct splitter {
    struct shell *shell;
    struct shell_fields *fields;
    /* NULL if none is begun. */
    const char *begun;
};

static void extend_field(struct splitter *splitter, const char *text)
{
    struct shell *shell = splitter->shell;

    if (!splitter->begun)
        splitter->begun = text;
    else if (shell_spend(shell, strlen(splitter->begun)))
        splitter->begun = text_format(shell->arena, "%s%s", splitter->begun, text);
}

static void end_field(struct splitter *splitter)
{
    if (splitter->begun && shell_spend(splitter->shell, 0))
        strings_add(splitter->shell->arena, &splitter->fields->words, splitter->begun);
    splitter->begun = NULL;
}

static void split(struct splitter *splitter, const char *text)
{
    splitter->fields->vague |= strpbrk(text, SOME_TEXT "*?[\\") != NULL;
    while (*text) {
        const size_t length = strcspn(text, BLANKS);
        if (length > 0)
            extend_field(splitter, text_slice(splitter->shell->arena, text, length));
        if (text[length])
            end_field(splitter);
        text += length + strspn(text + length, BLANKS);
    }
}

static bool is_quoted_arguments(const struct shell_part *part)
{
    return part && part->kind == PART_ARGUMENTS && part->quoted && text_is(part->text, "@");
}

static void add_fields(struct shell *shell, const struct shell_word *word,
                       struct shell_fields *fields)
{
    struct splitter splitter = {shell, fields};
    const char *plain = shell_word_plain(word);

    if (plain && (text_is(plain, "[") || !strpbrk(plain, "*?"))) {
        if (shell_spend(shell, strlen(plain)))
            strings_add(shell->arena, &fields->words, plain);
        return;
    }
    if (!word->name && is_quoted_arguments(word->parts) && !word->parts->next) {
        const struct strings arguments = read_arguments(shell);
        for (size_t i = 0; i < arguments.count; i++)
            strings_add(shell->arena, &fields->words, arguments.items[i]);
        return;
    }
    if (word->name)
        extend_field(&splitter, text_format(shell->arena, "%s=", word->name));
    for (const struct shell_part *part = word->parts; part; part = part->next) {
        /* Shells differ in how they join other text to the arguments, if some are empty. */
        if (part->kind == PART_ARGUMENTS && (word->name || word->parts->next))
            fields->vague |= !part->quoted || is_quoted_arguments(part);
        if (part->quoted)
            extend_field(&splitter, expand_part(shell, part));
        else
            split(&splitter, expand_part(shell, part));
    }
    end_field(&splitter);
}

void shell_expand_fields(struct shell *shell, const struct shell_word *word,
                         struct shell_fields *fields)
{
    const char *earlier = shell->run.source;

    shell->run.source = NULL;
    add_fields(shell, word, fields);
    while (fields->sources.count < fields->words.count)
        strings_add(shell->arena, &fields->sources, shell->run.source);
    if (earlier)
        shell->run.source = earlier;
}
