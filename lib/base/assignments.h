/* Files of NAME=VALUE lines, in which "#" starts a comment. */
#ifndef HPCCHECK_ASSIGNMENTS_H
#define HPCCHECK_ASSIGNMENTS_H

#include "base/text.h"

/* The lines of the text, trimmed and without their comments. NULL has none. */
struct strings assignment_lines(struct arena *arena, const char *text);

/* The value without the quotes that enclose it, if any do. */
const char *assignment_unquote(struct arena *arena, const char *value);

/* The line as PREFIXNAME=VALUE, split at the first of `separators`; NULL if it has none. */
const char *assignment_parse(struct arena *arena, const char *prefix, const char *line,
                             const char *separators);

/* Every assignment in the text. The last line comes first, so that env_get() finds it. */
struct strings assignments_parse(struct arena *arena, const char *text);

#endif
