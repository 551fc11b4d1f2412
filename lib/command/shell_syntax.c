#include "command/shell_syntax.h"

#include <string.h>

#include "command/shell_word.h"

/* Reserved words that end a list of commands, and the others that we do not follow. */
static const char closing_words[] = "then elif else fi esac";
static const char other_reserved_words[] =
    "for while until do done in select function time coproc ! [[ ]] { }";

/* These cannot fail, and leave standard input alone. */
static const char *const harmless_redirections[] = {
    ">/dev/null", "> /dev/null", "2>/dev/null", "2> /dev/null", "2>&1", ">&2", "1>&2",
};

static void skip_blanks(struct shell_reader *reader)
{
    do
        reader->at += strspn(reader->at, " \t");
    while (reader_take(reader, "\\\n"));
    if (*reader->at == '#')
        reader->at += strcspn(reader->at, "\n");
}

static void skip_lines(struct shell_reader *reader)
{
    do
        skip_blanks(reader);
    while (reader_take(reader, "\n"));
}

static bool take_word(struct shell_reader *reader, const char *word)
{
    skip_blanks(reader);
    return text_starts(reader->at, word) && reader_is_word_end(reader->at + strlen(word)) &&
           reader_take(reader, word);
}

static void expect_word(struct shell_reader *reader, const char *word)
{
    if (!take_word(reader, word))
        reader_object(reader, text_format(reader->arena, "lacks a \"%s\"", word));
}

/* The next word as it is written, if it is one of `words`; else NULL. */
static const char *next_among(const struct shell_reader *reader, const char *words)
{
    size_t length = 0;

    while (!reader_is_word_end(reader->at + length))
        length++;

    const char *word = text_slice(reader->arena, reader->at, length);
    return text_among(word, words) ? word : NULL;
}

static bool take_redirection(struct shell_reader *reader)
{
    for (size_t i = 0; i < COUNT_OF(harmless_redirections); i++)
        if (take_word(reader, harmless_redirections[i]))
            return true;
    return false;
}

static struct shell_word *read_array(struct shell_reader *reader, size_t name_length)
{
    struct shell_word *array = arena_alloc(reader->arena, sizeof *array);

    array->name = text_slice(reader->arena, reader->at, name_length);
    array->is_array = true;
    reader->at += name_length + strlen("=(");
    skip_lines(reader);
    for (struct shell_word **last = &array->elements;
         !reader->objection->clause && !reader_take(reader, ")"); last = &(*last)->next) {
        *last = reader_word(reader, false);
        skip_lines(reader);
    }
    if (!reader_is_word_end(reader->at))
        reader_object_to_next(reader);
    return array;
}

static void read_simple(struct shell_reader *reader, struct shell_command *command)
{
    struct shell_word **last = &command->words;
    bool has_name = false;

    do {
        const size_t name = reader->is_bash && !has_name ? shell_name_length(reader->at) : 0;
        if (!has_name || !take_redirection(reader)) {
            *last = name > 0 && text_starts(reader->at + name, "=(") ? read_array(reader, name)
                                                                     : reader_word(reader, false);
            has_name |= !(*last)->name;
            last = &(*last)->next;
        }
        skip_blanks(reader);
    } while (!reader_is_word_end(reader->at));
}

/* Bash checks the form of [[ ]] as it reads, even in a branch that it does not take. */
static void read_test(struct shell_reader *reader, struct shell_command *command)
{
    struct shell_word **last = &command->words;
    size_t count = 0;

    command->kind = COMMAND_TEST;
    for (; !reader->objection->clause && !take_word(reader, "]]"); last = &(*last)->next, count++)
        *last = reader_word(reader, false);

    const char *first = shell_word_plain(command->words);
    const bool is_unary = count == 2 && text_among(first, "-n -z -e -f -d -r -x");
    const bool is_binary =
        count == 3 && !text_starts(first, "-") && !text_is(first, "!") &&
        text_among(shell_word_plain(command->words->next), "= == != -eq -ne -lt -le -gt -ge");
    if (!is_unary && !is_binary)
        reader_object(reader, "has a test that is not understood");
}

/* NOLINTBEGIN(misc-no-recursion): commands nest, no deeper than MAX_SHELL_DEPTH. */
static struct shell_command *read_list(struct shell_reader *reader);

static struct shell_command *read_block(struct shell_reader *reader)
{
    struct shell_command *list = read_list(reader);

    if (!list)
        reader_object(reader, "has an empty block");
    return list;
}

static void read_if(struct shell_reader *reader, struct shell_command *command)
{
    struct shell_branch **last = &command->branches;

    command->kind = COMMAND_IF;
    do {
        *last = arena_alloc(reader->arena, sizeof **last);
        (*last)->condition = read_block(reader);
        expect_word(reader, "then");
        (*last)->body = read_block(reader);
        last = &(*last)->next;
    } while (take_word(reader, "elif"));
    if (take_word(reader, "else")) {
        *last = arena_alloc(reader->arena, sizeof **last);
        (*last)->body = read_block(reader);
    }
    expect_word(reader, "fi");
}

static struct shell_word *read_patterns(struct shell_reader *reader)
{
    struct shell_word *patterns = NULL;
    struct shell_word **last = &patterns;

    reader_take(reader, "(");
    do {
        skip_blanks(reader);
        if (next_among(reader, closing_words) || next_among(reader, other_reserved_words))
            reader_object(reader, "has a reserved word as a pattern");
        *last = reader_word(reader, true);
        last = &(*last)->next;
        skip_blanks(reader);
    } while (reader_take(reader, "|"));
    if (!reader_take(reader, ")"))
        reader_object_to_next(reader);
    return patterns;
}

static void read_case(struct shell_reader *reader, struct shell_command *command)
{
    command->kind = COMMAND_CASE;
    skip_blanks(reader);
    command->words = reader_word(reader, false);
    skip_lines(reader);
    expect_word(reader, "in");
    skip_lines(reader);
    for (struct shell_branch **last = &command->branches;
         *reader->at && !next_among(reader, "esac"); last = &(*last)->next) {
        *last = arena_alloc(reader->arena, sizeof **last);
        (*last)->patterns = read_patterns(reader);
        (*last)->body = read_list(reader);
        if (!reader_take(reader, ";;"))
            break;
        skip_lines(reader);
    }
    expect_word(reader, "esac");
}

static struct shell_command *read_command(struct shell_reader *reader, enum shell_link link)
{
    struct shell_command *command = arena_alloc(reader->arena, sizeof *command);

    command->link = link;
    command->line = reader_line(reader);
    command->negated = take_word(reader, "!");
    reader_descend(reader);
    if (take_word(reader, "if")) {
        read_if(reader, command);
    } else if (take_word(reader, "case")) {
        read_case(reader, command);
    } else if (reader->is_bash && take_word(reader, "[[")) {
        read_test(reader, command);
    } else {
        const char *reserved = next_among(reader, other_reserved_words);
        if (!reserved)
            reserved = next_among(reader, closing_words);
        if (reserved)
            reader_object(reader, text_format(reader->arena, "uses \"%s\"", reserved));
        read_simple(reader, command);
    }
    reader_ascend(reader);
    skip_blanks(reader);
    return command;
}

static bool is_list_end(const struct shell_reader *reader)
{
    return *reader->at == '\0' || text_starts(reader->at, ";;") ||
           next_among(reader, closing_words);
}

static struct shell_command *read_list(struct shell_reader *reader)
{
    struct shell_command *list = NULL;
    enum shell_link link = LINK_ALWAYS;

    skip_lines(reader);
    for (struct shell_command **last = &list; link != LINK_ALWAYS || !is_list_end(reader);
         last = &(*last)->next) {
        *last = read_command(reader, link);
        link = reader_take(reader, "&&")   ? LINK_AND
               : reader_take(reader, "||") ? LINK_OR
                                           : LINK_ALWAYS;
        if (link == LINK_ALWAYS && *reader->at && !text_starts(reader->at, ";;") &&
            !reader_take(reader, ";") && !reader_take(reader, "\n"))
            reader_object_to_next(reader);
        skip_lines(reader);
    }
    return list;
}
/* NOLINTEND(misc-no-recursion) */

const struct shell_command *shell_parse(struct arena *arena, const char *source, bool is_bash,
                                        struct shell_objection *objection)
{
    struct shell_reader reader = {
        arena, is_bash, .at = source, .counted = source, .line = 1, .objection = objection};
    const struct shell_command *list = read_list(&reader);

    if (*reader.at)
        reader_object(&reader, "ends a block that it has not begun");
    return list;
}
