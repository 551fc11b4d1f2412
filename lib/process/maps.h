/* The executable and the libraries that a process has mapped, from /proc/PID/maps. */
#ifndef HPCCHECK_PROCESS_MAPS_H
#define HPCCHECK_PROCESS_MAPS_H

#include <stdio.h>
#include <sys/types.h>

#include "base/text.h"

struct code_file {
    /* As /proc shows it; see root_own_path(). */
    const char *path;
    /* Its device and inode. */
    const char *identity;
    /* Where its first byte is mapped. */
    uint64_t base;
    uint64_t code_bytes;
};

struct code_files {
    struct code_file *items;
    size_t count;
};

enum maps_status {
    MAPS_READ,
    MAPS_UNREADABLE,
    /* There are more than MAX_MAPPINGS. */
    MAPS_TOO_MANY,
};

/* The files that have an executable mapping. One that has been deleted is left out. */
enum maps_status maps_read(struct arena *arena, pid_t pid, struct code_files *files);

/* maps_read() for a stream with the text of a maps file. */
enum maps_status maps_parse(struct arena *arena, FILE *stream, struct code_files *files);

#endif
