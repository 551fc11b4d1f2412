/* Finds the catalogue's texts in what a job has printed, which may be any bytes and of any size. */
#ifndef HPCCHECK_SCAN_H
#define HPCCHECK_SCAN_H

#include <stdint.h>

#include "printed/catalogue.h"

/* The plugin reads this much from the start of the output, and as much from its end. */
enum {
    SCAN_EDGE_BYTES = 256 << 10
};

/* The first line on which a phrase stands. */
struct printed_line {
    const struct failure_text *text;
    const struct runtime *runtime;
    const char *phrase;
    /* Without colour codes. Of a long line, the part around the phrase. */
    const char *words;
    /* NULL and 0 where the plugin reads only a part. */
    const char *file;
    uint64_t number;
    /* Among all the bytes that have been scanned. */
    uint64_t position;
};

struct scan {
    struct arena *arena;
    const struct catalogue *catalogue;
    /* By the catalogue's rows. The text is NULL until it has been found. */
    struct printed_line *found;
    /* The IDs of hpccheck's own warnings and refusals, and the position of the last one. */
    struct strings spoken_of;
    uint64_t last_spoken;

    struct marks marks;
    char *buffer;
    size_t held;
    uint64_t position;
    const char *file;
    uint64_t lines;
};

struct scan *scan_new(struct arena *arena);

/* To the end. `start` holds any bytes that have been read already. False, with errno set, if a read
 * fails. */
bool scan_stream(struct scan *scan, const char *name, int fd, struct span start);

/* The two edges of a regular file from that offset on. Any other file is not opened. */
void scan_edges(struct scan *scan, const char *path, uint64_t from);

/* The first line with that phrase, or NULL. */
const struct printed_line *scan_find(const struct scan *scan, const char *phrase);

#endif
