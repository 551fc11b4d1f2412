/* What people pass for a text file, and that would look like one with nothing in it. */
#ifndef HPCCHECK_FILE_FORMAT_H
#define HPCCHECK_FILE_FORMAT_H

#include "base/text.h"

enum {
    FILE_FORMAT_BYTES = 8
};

/* By its first bytes: what it is, and how to make text of it; or NULL. */
const char *file_format_advice(const char *bytes, size_t size);

#endif
