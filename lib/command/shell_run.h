/* Follows a script's commands once, up to the program that it starts. */
#ifndef HPCCHECK_SHELL_RUN_H
#define HPCCHECK_SHELL_RUN_H

#include "command/shell_state.h"

/* Takes the options that `set` and the shell's own command line share from words.items[first] on.
 * Returns the index of the first word that is none of them. */
size_t shell_take_options(struct shell *shell, struct strings words, size_t first);

/* Goes on from shell->run. Objects unless the script starts one program, and does nothing else that
 * could be seen outside it but to print and to set variables. */
void shell_follow(struct shell *shell, const struct shell_command *script);

#endif
