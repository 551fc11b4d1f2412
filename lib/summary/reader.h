/* Finds hpccheck's records among the lines of any log, and puts them in a store. */
#ifndef HPCCHECK_SUMMARY_READER_H
#define HPCCHECK_SUMMARY_READER_H

#include "summary/store.h"

/* A longer line is not one of ours. */
enum {
    READER_MAX_LINE_BYTES = 65536
};

struct line_counts {
    uint64_t records;
    /* Of those, the ones that say that hpccheck itself, or its settings, failed. */
    uint64_t errors;
    /* Of those, the ones that were written under log_steps=all. */
    uint64_t from_full_logs;
    /* Records from before the window. */
    uint64_t earlier;
    /* Records that are cut short, left out by journalctl, or of a later format. */
    uint64_t unreadable;
    /* Of those, the ones that `journalctl --all` would have printed. */
    uint64_t left_out;
    uint64_t other_lines;
};

struct reader {
    struct store *store;
    /* The start of the window, in seconds since 1970; 0 for the whole log. */
    uint64_t since;
    struct line_counts counts;

    /* The lines so far of an entry of `journalctl -o json-pretty`. */
    char *entry;
    size_t entry_length;
    size_t entry_lines;
    /* Room for a journal's message. */
    char *message;
    struct parser *parser;
};

struct reader *reader_new(struct arena *arena, uint64_t since);

/* One line, without its newline. It may hold any bytes. */
void reader_add_line(struct reader *reader, const char *line, size_t length);

/* Call this after a file's last line. */
void reader_end_file(struct reader *reader);

#endif
