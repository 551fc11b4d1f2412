#include "summary/reader.h"

#include <string.h>

#include "summary/journal.h"
#include "summary/record_fields.h"

static const char record_start[] = "{\"hpccheck\":";

struct reader *reader_new(struct arena *arena, uint64_t since)
{
    struct reader *reader = arena_alloc(arena, sizeof *reader);

    reader->store = store_new(arena);
    reader->since = since;
    reader->entry = arena_alloc(arena, READER_MAX_LINE_BYTES);
    reader->message = arena_alloc(arena, READER_MAX_LINE_BYTES);
    reader->string = arena_alloc(arena, READER_MAX_LINE_BYTES);
    return reader;
}

static void add_record(struct reader *reader, const char *text, size_t length)
{
    struct line_counts *counts = &reader->counts;
    struct record_fields fields;

    if (!record_fields_read(text, length, &fields)) {
        counts->unreadable++;
    } else if (record_fields_time(&fields) < reader->since) {
        counts->earlier++;
    } else {
        counts->records++;
        counts->errors += fields.of[FIELD_ERROR].type == SCANNED_STRING;
        counts->from_full_logs += scanned_is(fields.of[FIELD_LOG_STEPS], "all");
        record_fields_store(&fields, reader->store, reader->string);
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

/* Returns false if the text is no entry of the journal, or one that holds no record. */
static bool add_journal_entry(struct reader *reader, const char *entry, size_t length)
{
    size_t message_length = 0;
    const enum journal_message found =
        journal_read(entry, length, reader->message, &message_length);

    if (found == JOURNAL_NO_MESSAGE)
        return false;
    if (found == JOURNAL_MESSAGE)
        return add_records(reader, reader->message, message_length);
    reader->counts.unreadable++;
    reader->counts.left_out += found == JOURNAL_MESSAGE_LEFT_OUT;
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
        !(add_to_pretty_entry(reader, line, length) || add_records(reader, line, length) ||
          add_journal_entry(reader, line, length)))
        reader->counts.other_lines++;
}
