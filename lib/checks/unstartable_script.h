/* The part of program-load for a script that the kernel will not start. */
#ifndef HPCCHECK_UNSTARTABLE_SCRIPT_H
#define HPCCHECK_UNSTARTABLE_SCRIPT_H

#include "rules/check.h"

void check_unstartable_script(const struct facts *facts, struct findings *out);

#endif
