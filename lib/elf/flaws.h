/* What the loader holds against a file, from its headers. Each text follows the file's name. */
#ifndef HPCCHECK_FLAWS_H
#define HPCCHECK_FLAWS_H

#include "elf/object.h"

/* For a file that object_parse() calls foreign, and that a search passes over. */
const char *flaw_of_foreign(struct span bytes);

/* Why a search for a library ends in an error at this file, which is not foreign; or NULL.
 * `object` is NULL if the file could not be parsed. */
const char *flaw_of_library(struct span bytes, const struct object *object);

/* The x86-64 level that the object is marked as needing, from 1 to 4; 0 if it has no mark. */
unsigned object_isa_level(const struct object *object);

#endif
