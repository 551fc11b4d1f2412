/* Reading the words of a shell script, for shell_syntax.c. */
#ifndef HPCCHECK_SHELL_WORD_H
#define HPCCHECK_SHELL_WORD_H

#include "command/shell_syntax.h"

struct shell_reader {
    struct arena *arena;
    bool is_bash;
    const char *at;
    unsigned depth;
    /* The line of `counted`, which trails `at`. */
    const char *counted;
    unsigned line;
    struct shell_objection *objection;
};

unsigned reader_line(struct shell_reader *reader);

/* Keeps the first objection. From then on the script seems to be at its end. */
void reader_object(struct shell_reader *reader, const char *clause);
/* Objects to what stands next. */
void reader_object_to_next(struct shell_reader *reader);

/* Moves past the text if it stands next. */
bool reader_take(struct shell_reader *reader, const char *text);

/* Around anything that can nest. */
void reader_descend(struct shell_reader *reader);
void reader_ascend(struct shell_reader *reader);

/* Whether a word cannot go on at that place. */
bool reader_is_word_end(const char *at);

/* Objects if no word stands next. Only a pattern may hold "[". */
struct shell_word *reader_word(struct shell_reader *reader, bool is_pattern);

#endif
