/* The shell's $(( )), for + - * / % on small numbers that are not negative. */
#ifndef HPCCHECK_SHELL_ARITHMETIC_H
#define HPCCHECK_SHELL_ARITHMETIC_H

#include "command/shell_state.h"

/* What the value means as a number: itself, UNLIMITED for SOME_NUMBER. False for anything else,
 * which includes octal numbers. */
bool shell_number(const char *value, uint64_t *number);

/* Gives a decimal number or SOME_NUMBER. Objects if the shell could fail to compute it. */
const char *shell_compute(struct shell *shell, const char *expression);

#endif
