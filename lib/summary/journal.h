/* The message in an entry that `journalctl -o json` has printed. */
#ifndef HPCCHECK_SUMMARY_JOURNAL_H
#define HPCCHECK_SUMMARY_JOURNAL_H

#include <stddef.h>

enum journal_message {
    /* The text is no journal entry, or another program's entry without a message. */
    JOURNAL_NO_MESSAGE,
    JOURNAL_MESSAGE,
    /* One of hpccheck's entries, in which the message is cut short. */
    JOURNAL_MESSAGE_TORN,
    /* One of hpccheck's entries. Without --all, journalctl prints null for a field over 4 KiB. */
    JOURNAL_MESSAGE_LEFT_OUT,
};

/* Any text may stand around the entry, as in json-seq and json-sse. `message` needs room for
 * `length` bytes. */
enum journal_message journal_read(const char *entry, size_t length, char *message,
                                  size_t *message_length);

#endif
