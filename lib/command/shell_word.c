#include "command/shell_word.h"

#include <string.h>

#include "base/bounds.h"

#define DIGITS "0123456789"
#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_" DIGITS
/* These mean nothing special wherever they stand. */
#define PLAIN_CHARACTERS NAME_CHARACTERS "-+=./,:@%^"

static const struct {
    const char *start;
    const char *clause;
} constructs[] = {
    {"`", "runs another command for its output"},
    {"$(", "runs another command for its output"},
    {"|", "has a pipe"},
    {"&", "runs a command in the background"},
    {"<", "has a redirection"},
    {">", "has a redirection"},
    {"(", "has a function or a subshell"},
    {"$", "has an expansion that is not understood"},
    {"\r", "has a carriage return, as from CRLF line ends"},
    {"\xef\xbb\xbf", "has a byte-order mark"},
};

size_t shell_name_length(const char *text)
{
    return strspn(text, DIGITS) > 0 ? 0 : strspn(text, NAME_CHARACTERS);
}

const char *shell_word_plain(const struct shell_word *word)
{
    const struct shell_part *part = word && !word->name ? word->parts : NULL;

    return part && part->kind == PART_TEXT && !part->quoted && !part->next ? part->text : NULL;
}

unsigned reader_line(struct shell_reader *reader)
{
    for (; !reader->objection->clause && reader->counted < reader->at; reader->counted++)
        reader->line += *reader->counted == '\n';
    return reader->line;
}

void reader_object(struct shell_reader *reader, const char *clause)
{
    if (!reader->objection->clause)
        *reader->objection = (struct shell_objection){clause, reader_line(reader)};
    reader->at = "";
}

static const char *clause_for(struct arena *arena, const char *at)
{
    for (size_t i = 0; i < COUNT_OF(constructs); i++)
        if (text_starts(at, constructs[i].start))
            return constructs[i].clause;
    if (*at == '\0' || *at == '\n')
        return "has an unfinished command";
    if (*at < ' ' || *at > '~')
        return "has a character that is not printable ASCII";
    return text_format(arena, "has a \"%c\" that is not understood", *at);
}

void reader_object_to_next(struct shell_reader *reader)
{
    reader_object(reader, clause_for(reader->arena, reader->at));
}

bool reader_take(struct shell_reader *reader, const char *text)
{
    if (!text_starts(reader->at, text))
        return false;
    reader->at += strlen(text);
    return true;
}

void reader_descend(struct shell_reader *reader)
{
    if (++reader->depth > MAX_SHELL_DEPTH)
        reader_object(reader, text_format(reader->arena, "is past the limit of %d nested levels",
                                          MAX_SHELL_DEPTH));
}

void reader_ascend(struct shell_reader *reader)
{
    reader->depth--;
}

/* The shell removes a backslash and newline even from the middle of a name or an operator. */
bool reader_is_word_end(const char *at)
{
    return strchr(" \t\n;&|)", *at) || text_starts(at, "\\\n ") || text_starts(at, "\\\n\t");
}

static const char *take_bytes(struct shell_reader *reader, size_t length)
{
    reader->at += length;
    return text_slice(reader->arena, reader->at - length, length);
}

static struct shell_part *new_part(struct shell_reader *reader, enum shell_part_kind kind,
                                   const char *text)
{
    struct shell_part *part = arena_alloc(reader->arena, sizeof *part);

    *part = (struct shell_part){.kind = kind, .text = text};
    return part;
}

static struct shell_part *take_text(struct shell_reader *reader, size_t length)
{
    if (length > 0)
        return new_part(reader, PART_TEXT, take_bytes(reader, length));
    reader_object_to_next(reader);
    return new_part(reader, PART_TEXT, "");
}

/* Only ASCII, since in some locales a quotation mark or backslash can be half of a character. */
static size_t quoted_length(const char *at, const char *stops)
{
    size_t length = 0;

    while (!strchr(stops, at[length]) &&
           ((at[length] >= ' ' && at[length] <= '~') || at[length] == '\t' || at[length] == '\n'))
        length++;
    return length;
}

static struct shell_part *read_parameter_name(struct shell_reader *reader)
{
    const char first = *reader->at;
    const size_t length =
        first && strchr(DIGITS "#$?@*", first) ? 1 : shell_name_length(reader->at);

    if (length == 0) {
        reader_object(reader, clause_for(reader->arena, "$"));
        return new_part(reader, PART_TEXT, "");
    }
    return new_part(reader, strchr("@*", first) ? PART_ARGUMENTS : PART_PARAMETER,
                    take_bytes(reader, length));
}

/* NOLINTBEGIN(misc-no-recursion): expansions nest, no deeper than MAX_SHELL_DEPTH. */
static struct shell_part *read_expansion(struct shell_reader *reader);

static struct shell_part *read_inner_expansion(struct shell_reader *reader)
{
    struct shell_part *part = read_expansion(reader);

    if (part->kind == PART_ARGUMENTS)
        reader_object(reader, clause_for(reader->arena, "$"));
    return part;
}

static struct shell_part *read_expression(struct shell_reader *reader, const char *end)
{
    struct shell_part *parts = NULL;
    size_t open = 0;

    for (struct shell_part **last = &parts;
         !reader->objection->clause && (open > 0 || !reader_take(reader, end));
         last = &(*last)->next) {
        if (*reader->at == '$') {
            *last = read_inner_expansion(reader);
        } else if (*reader->at == '(' || (*reader->at == ')' && open > 0)) {
            open = *reader->at == '(' ? open + 1 : open - 1;
            *last = take_text(reader, 1);
        } else {
            *last = take_text(reader, strspn(reader->at, NAME_CHARACTERS " +-*/%"));
        }
    }
    return parts;
}

static void read_condition(struct shell_reader *reader, struct shell_part *part)
{
    const size_t colon = *reader->at == ':';

    if (part->kind != PART_PARAMETER || strchr("#$?", *part->text) ||
        (reader->at[colon] != '-' && reader->at[colon] != '+'))
        return;
    part->condition = take_bytes(reader, colon + 1);
    for (struct shell_part **last = &part->inner; *reader->at && *reader->at != '}';
         last = &(*last)->next)
        *last = *reader->at == '$' ? read_inner_expansion(reader)
                                   : take_text(reader, strspn(reader->at, PLAIN_CHARACTERS));
}

static struct shell_part *read_braces(struct shell_reader *reader)
{
    const bool is_length = reader->is_bash && reader_take(reader, "#");
    const bool may_be_array = reader->is_bash && shell_name_length(reader->at) > 0;
    struct shell_part *part = read_parameter_name(reader);

    if (is_length) {
        if (may_be_array && (reader_take(reader, "[@]") || reader_take(reader, "[*]")))
            part->kind = PART_LENGTH;
    } else if (may_be_array && reader_take(reader, "[")) {
        part->kind = PART_ELEMENT;
        part->inner = read_expression(reader, "]");
    } else {
        read_condition(reader, part);
    }
    if (is_length != (part->kind == PART_LENGTH) || !reader_take(reader, "}"))
        reader_object(reader, clause_for(reader->arena, "$"));
    return part;
}

static struct shell_part *read_expansion(struct shell_reader *reader)
{
    struct shell_part *part = NULL;

    reader_descend(reader);
    if (reader_take(reader, "$((")) {
        part = new_part(reader, PART_ARITHMETIC, "");
        part->inner = read_expression(reader, "))");
    } else if (reader_take(reader, "${")) {
        part = read_braces(reader);
    } else {
        if (text_starts(reader->at, "$(") || !reader_take(reader, "$"))
            reader_object_to_next(reader);
        part = read_parameter_name(reader);
        /* Inside quotes, bash can take the second "$" of "$$(" for the start of an expansion. */
        if (text_is(part->text, "$") && (*reader->at == '(' || *reader->at == '{'))
            reader_object_to_next(reader);
    }
    reader_ascend(reader);
    return part;
}
/* NOLINTEND(misc-no-recursion) */

static struct shell_part *read_in_double_quotes(struct shell_reader *reader)
{
    if (*reader->at == '$')
        return read_expansion(reader);
    if (*reader->at != '\\')
        return take_text(reader, quoted_length(reader->at, "\"$`\\"));
    if (reader->at[1] == '\0' || reader->at[1] == '\n')
        return take_text(reader, 0);
    reader->at += strchr("\"$`\\", reader->at[1]) != NULL;
    return take_text(reader, 1);
}

/* Returns where the next part goes. */
static struct shell_part **read_quoted(struct shell_reader *reader, struct shell_part **last)
{
    if (reader_take(reader, "\"\"") || reader_take(reader, "''")) {
        *last = new_part(reader, PART_TEXT, "");
    } else if (reader_take(reader, "'")) {
        *last = take_text(reader, quoted_length(reader->at, "'"));
        if (!reader_take(reader, "'"))
            reader_object_to_next(reader);
    } else if (reader_take(reader, "\"")) {
        for (; !reader->objection->clause && !reader_take(reader, "\""); last = &(*last)->next) {
            *last = read_in_double_quotes(reader);
            (*last)->quoted = true;
        }
        return last;
    } else {
        reader->at++;
        *last = take_text(reader, *reader->at >= ' ' && *reader->at <= '~');
    }
    (*last)->quoted = true;
    return &(*last)->next;
}

struct shell_word *reader_word(struct shell_reader *reader, bool is_pattern)
{
    const char *unquoted = is_pattern ? PLAIN_CHARACTERS "!#*?][" : PLAIN_CHARACTERS "!#*?]";
    const size_t name = is_pattern ? 0 : shell_name_length(reader->at);
    struct shell_word *word = arena_alloc(reader->arena, sizeof *word);
    struct shell_part **last = &word->parts;

    if (reader_is_word_end(reader->at) || *reader->at == '#') {
        reader_object_to_next(reader);
    } else if (*reader->at == '[' && reader_is_word_end(reader->at + 1)) {
        word->parts = take_text(reader, 1);
    } else if (name > 0 && reader->at[name] == '=') {
        word->name = take_bytes(reader, name);
        reader->at++;
    }
    while (!reader_is_word_end(reader->at)) {
        if (strchr("'\"\\", *reader->at)) {
            last = read_quoted(reader, last);
            continue;
        }
        *last = *reader->at == '$' ? read_expansion(reader)
                                   : take_text(reader, strspn(reader->at, unquoted));
        last = &(*last)->next;
    }
    return word;
}
