/* The shell's conditions: test, [[ ]] and the patterns of a case. */
#ifndef HPCCHECK_SHELL_TEST_H
#define HPCCHECK_SHELL_TEST_H

#include "command/shell_expand.h"

/* The command `test` or `[`, which is the first of the fields. */
enum tri shell_test(struct shell *shell, struct shell_fields fields);

/* The words between [[ and ]]. */
enum tri shell_test_words(struct shell *shell, const struct shell_word *words);

enum tri shell_matches(struct shell *shell, const char *subject, const struct shell_word *pattern);

#endif
