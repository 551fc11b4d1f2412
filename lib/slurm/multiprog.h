/* srun's --multi-prog files. */
#ifndef HPCCHECK_MULTIPROG_H
#define HPCCHECK_MULTIPROG_H

#include <stdint.h>

#include "base/text.h"

struct multiprog_line {
    const char *ranks;
    const char *command;
};

struct multiprog {
    struct multiprog_line *lines;
    size_t count;
};

/* False if the text is not such a file. */
bool multiprog_parse(struct arena *arena, const char *text, struct multiprog *file);

/* The first line that names the rank, or NULL. *offset is the rank's place in the line's list. */
const struct multiprog_line *multiprog_line_for(const struct multiprog *file, uint32_t rank,
                                                uint32_t *offset);

/* Up to `most` of the ranks below `tasks` that run the line. Returns how many there were. */
size_t multiprog_first_ranks(const struct multiprog *file, const struct multiprog_line *line,
                             uint32_t tasks, uint32_t *ranks, size_t most);

/* The rank's command; empty if it has none. `extra` is what follows the file's name on srun's
 * command line, which every program gets. */
struct strings multiprog_argv(struct arena *arena, const struct multiprog *file, uint32_t rank,
                              struct strings extra);

#endif
