/* The setting that exempts a program which the log names. */
#ifndef HPCCHECK_SUMMARY_EXEMPTION_H
#define HPCCHECK_SUMMARY_EXEMPTION_H

#include "base/text.h"

/* A line for hpccheck.conf. The name is a user's, so none of its bytes may act as a wildcard, start
 * another pattern or end the line. */
const char *exemption_for(struct arena *arena, const char *logged_program);

#endif
