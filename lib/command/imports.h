/* Reads Python source far enough to see its top-level imports. */
#ifndef HPCCHECK_IMPORTS_H
#define HPCCHECK_IMPORTS_H

#include "base/text.h"

/* Whether a statement outside any block imports `package` or something in it. */
bool imports_package(struct arena *arena, const char *source, const char *package);

#endif
