/* Making any bytes safe to show, and safe to paste. */
#ifndef HPCCHECK_QUOTE_H
#define HPCCHECK_QUOTE_H

#include "base/text.h"

/* The string as printable UTF-8: control characters and stray bytes become \n, \t or \xNN. */
const char *quote_visible(struct arena *arena, const char *string);

/* Likewise, but cut to about `limit` bytes, with "..." to show the cut. */
const char *quote_brief(struct arena *arena, const char *string, size_t limit);

/* quote_brief()'s result as a JSON string, with its quotation marks. */
const char *quote_json(struct arena *arena, const char *string, size_t limit);

/* One word that a shell reads back as the string. It is printable, using $'...' if it must. */
const char *quote_word(struct arena *arena, const char *string);

#endif
