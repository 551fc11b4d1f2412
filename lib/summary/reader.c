#include "summary/reader.h"

#include <json_tokener.h>
#include <string.h>

#include "base/text.h"
#include "summary/record_fields.h"

static const char record_start[] = "{\"hpccheck\":";

/* json-c's parser, and the last value that it has read. */
struct parser {
    struct json_tokener *tokener;
    struct json_object *value;
};

static void free_parser(void *context)
{
    const struct parser *parser = context;

    json_object_put(parser->value);
    if (parser->tokener)
        json_tokener_free(parser->tokener);
}

/* Reads the one value at the start of the text into parser->value, where null is NULL. */
static bool parse(struct parser *parser, const char *text, const char *end)
{
    json_object_put(parser->value);
    json_tokener_reset(parser->tokener);
    parser->value = json_tokener_parse_ex(parser->tokener, text, (int)(end - text));
    return json_tokener_get_error(parser->tokener) == json_tokener_success;
}

struct reader *reader_new(struct arena *arena, uint64_t since)
{
    struct reader *reader = arena_alloc(arena, sizeof *reader);

    reader->store = store_new(arena);
    reader->since = since;
    reader->entry = arena_alloc(arena, READER_MAX_LINE_BYTES);
    reader->message = arena_alloc(arena, READER_MAX_LINE_BYTES);
    reader->parser = arena_guard(arena, sizeof *reader->parser, free_parser);
    reader->parser->tokener = json_tokener_new();
    if (!reader->parser->tokener)
        arena_exhausted(arena);
    return reader;
}

static void add_record(struct reader *reader, const char *text, size_t length)
{
    struct line_counts *counts = &reader->counts;
    struct json_object *record =
        parse(reader->parser, text, text + length) ? reader->parser->value : NULL;

    if (!record_is_readable(record)) {
        counts->unreadable++;
    } else if (record_number(record, "time", 0) < reader->since) {
        counts->earlier++;
    } else {
        counts->records++;
        counts->errors += record_string(record, "error") != NULL;
        counts->from_full_logs += text_is(record_string(record, "log_steps"), "all");
        record_store(record, reader->store);
    }
}

static const char *find_record(const char *from, const char *end)
{
    return memmem(from, (size_t)(end - from), record_start, strlen(record_start));
}

/* Returns false if the text holds none. A torn record may have a whole one glued to it. Quotes
 * inside strings are escaped, so `record_start` can only be the start of a record. */
static bool add_records(struct reader *reader, const char *text, size_t length)
{
    const char *end = text + length;
    const char *first = find_record(text, end);

    for (const char *start = first, *next = NULL; start; start = next) {
        next = find_record(start + 1, end);
        add_record(reader, start, (size_t)((next ? next : end) - start));
    }
    return first != NULL;
}

/* Whether the text before a record is the head of a syslog line under another tag than ours. The
 * first word is no tag: it is a date, or the name that grep or pdsh has put there. */
static bool has_other_tag(const char *at, const char *end)
{
    static const char tag[] = " hpccheck";
    const size_t length = strlen(tag);

    at = memchr(at, ' ', (size_t)(end - at));
    if (!at || at + 1 == end)
        return false;
    for (; at + length < end; at++) {
        if (memcmp(at, tag, length) == 0 && strchr(":[ ", at[length]))
            return false;
        if (at[0] == ':' && at[1] == ' ')
            break;
    }
    return true;
}

static bool add_plain_line(struct reader *reader, const char *line, size_t length)
{
    const char *first = find_record(line, line + length);

    return first && !has_other_tag(line, first) && add_records(reader, line, length);
}

/* Parses one field of an entry of `journalctl -o json`. `key` has its quotes. An entry is flat, and
 * quotes inside its strings are escaped, so there is no need to parse its other fields. */
static bool parse_field(struct parser *parser, const char *at, const char *end, const char *key)
{
    while ((at = memmem(at, (size_t)(end - at), key, strlen(key)))) {
        at += strlen(key);
        at += at < end && *at == ' ';
        if (at < end && *at == ':')
            return parse(parser, at + 1, end);
    }
    return false;
}

/* A message that the journal does not take for printable UTF-8 is an array of its bytes. Returns
 * the length, which is 0 for a value of any other type. */
static size_t copy_message(struct json_object *value, char *message)
{
    size_t length = (size_t)json_object_get_string_len(value);

    if (length > 0)
        memcpy(message, json_object_get_string(value), length);
    for (; json_object_is_type(value, json_type_array) && length < json_object_array_length(value);
         length++)
        message[length] = (char)json_object_get_int(json_object_array_get_idx(value, length));
    return length;
}

/* Returns false if the text is no entry of the journal, or one that holds no record. Any text may
 * stand around the entry, as in json-seq and json-sse. */
static bool add_journal_entry(struct reader *reader, const char *entry, size_t length)
{
    struct parser *parser = reader->parser;
    const bool has_tag = parse_field(parser, entry, entry + length, "\"SYSLOG_IDENTIFIER\"");

    if (has_tag && !text_is(json_object_get_string(parser->value), "hpccheck"))
        return false;

    const bool is_whole = parse_field(parser, entry, entry + length, "\"MESSAGE\"");
    if (is_whole && parser->value)
        return add_records(reader, reader->message, copy_message(parser->value, reader->message));
    if (!has_tag)
        return false;
    reader->counts.unreadable++;
    /* Without --all, journalctl prints null for a field over 4 KiB. */
    reader->counts.left_out += is_whole;
    return true;
}

void reader_end_file(struct reader *reader)
{
    if (reader->entry_lines > 0 && !add_journal_entry(reader, reader->entry, reader->entry_length))
        reader->counts.other_lines += reader->entry_lines;
    reader->entry_length = reader->entry_lines = 0;
}

static bool is_only(const char *line, size_t length, char bracket)
{
    return length > 0 && line[0] == bracket && (length == 1 || (length == 2 && line[1] == '\r'));
}

/* json-pretty prints "{", then lines that start with a tab, then "}". Returns false if the line is
 * none of these. */
static bool add_to_pretty_entry(struct reader *reader, const char *line, size_t length)
{
    const bool is_inside = reader->entry_lines > 0 && length > 0 && line[0] == '\t' &&
                           !find_record(line, line + length);

    if (is_inside || (reader->entry_lines > 0 && is_only(line, length, '}'))) {
        /* An array of bytes has a line for each, which would not fit with the tabs. */
        for (; length > 0 && *line == '\t'; length--)
            line++;
        if (length <= READER_MAX_LINE_BYTES - reader->entry_length) {
            memcpy(reader->entry + reader->entry_length, line, length);
            reader->entry_length += length;
        }
        reader->entry_lines++;
        if (!is_inside)
            reader_end_file(reader);
        return true;
    }
    reader_end_file(reader);
    reader->entry_lines = is_only(line, length, '{');
    return reader->entry_lines > 0;
}

void reader_add_line(struct reader *reader, const char *line, size_t length)
{
    if (length > READER_MAX_LINE_BYTES ||
        !(add_to_pretty_entry(reader, line, length) || add_plain_line(reader, line, length) ||
          add_journal_entry(reader, line, length)))
        reader->counts.other_lines++;
}
