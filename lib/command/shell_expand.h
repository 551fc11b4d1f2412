/* The shell's expansion of words. */
#ifndef HPCCHECK_SHELL_EXPAND_H
#define HPCCHECK_SHELL_EXPAND_H

#include "command/shell_state.h"

/* The words that a command gets. */
struct shell_fields {
    struct strings words;
    /* For each word, as for a variable. */
    struct strings sources;
    /* Not even their number is certain: one is a pattern for file names, or unknown text that may
     * hold blanks. */
    bool vague;
};

/* As for the value in an assignment, which is not split. */
const char *shell_expand_value(struct shell *shell, const struct shell_part *parts);
/* Likewise for a whole word, with any NAME= that it starts with. */
const char *shell_expand_word(struct shell *shell, const struct shell_word *word);

/* Adds the fields of one word. */
void shell_expand_fields(struct shell *shell, const struct shell_word *word,
                         struct shell_fields *fields);

#endif
