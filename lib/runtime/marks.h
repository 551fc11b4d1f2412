/* Finds the telling strings of every runtime in one pass over a section. */
#ifndef HPCCHECK_MARKS_H
#define HPCCHECK_MARKS_H

#include "elf/object.h"
#include "runtime/program.h"

struct marks {
    /* From the first occurrence to the end of its section; empty if there is none. */
    struct span found[MARK_COUNT];
};

/* Adds what is in `bytes`. */
void marks_scan(struct span bytes, struct marks *marks);

/* What the object's constants hold. */
struct marks marks_of(const struct object *object);

static inline bool marks_have(const struct marks *marks, enum mark mark)
{
    return marks->found[mark].bytes != NULL;
}

/* The word that starts `skip` bytes into the mark, or NULL. */
const char *marks_word(struct arena *arena, const struct marks *marks, enum mark mark, size_t skip);

#endif
