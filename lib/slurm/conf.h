/* The lines of slurm.conf or plugstack.conf, with included files in place. */
#ifndef HPCCHECK_CONF_H
#define HPCCHECK_CONF_H

#include "base/text.h"

/* Without its comment. */
struct conf_line {
    const char *file;
    unsigned number;
    const char *text;
};

struct conf_lines {
    struct conf_line *items;
    size_t count;
    bool exists;
    /* A file that could not be read, so that the lines may lack some; or NULL. The daemons read
     * these files as root, and we do not. */
    const char *unread;
};

/* `path` may be NULL. */
struct conf_lines conf_read(struct arena *arena, const char *path);

/* The value of KEY=VALUE on the line, or NULL; and on the last line that has the key. */
const char *conf_line_value(struct arena *arena, const char *line, const char *key);
const char *conf_value(struct arena *arena, struct conf_lines lines, const char *key);

#endif
