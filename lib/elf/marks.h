/* Marks are strings in a file's constants by which a library or one of its features is known. */
#ifndef HPCCHECK_MARKS_H
#define HPCCHECK_MARKS_H

#include "elf/object.h"

/* The marks to look for, prepared so that one pass over a section finds them all. */
struct mark_set;

/* What has been found of a set. */
struct marks {
    const struct mark_set *set;
    struct span *found;
};

/* Each string must be at least six bytes long. */
const struct mark_set *mark_set_new(struct arena *arena, struct strings strings);

/* With nothing found yet. */
struct marks marks_new(struct arena *arena, const struct mark_set *set);

/* Adds what is in `bytes`. */
void marks_scan(struct marks *marks, struct span bytes);
/* The same for bytes from file_map(), of which it keeps few in memory. */
void marks_scan_mapped(struct marks *marks, struct span bytes);

/* From the mark's first occurrence to the end of its section; empty if there is none. */
struct span marks_find(const struct marks *marks, const char *mark);

static inline bool marks_have(const struct marks *marks, const char *mark)
{
    return marks_find(marks, mark).bytes != NULL;
}

/* marks_find() for a single string, with no set. */
struct span mark_find_in(struct span bytes, const char *mark);

/* The word that starts `skip` bytes into what was found, or NULL. */
const char *mark_word(struct arena *arena, struct span found, size_t skip);

#endif
