/* Bounded reads of regular files, which never wait on a FIFO or device; and path names. */
#ifndef HPCCHECK_FILE_H
#define HPCCHECK_FILE_H

#include <sys/stat.h>

#include "base/text.h"

struct file {
    const char *bytes;
    size_t size;
    struct stat status;
};

/* Another process's root directory, such as a container's. Every function here that takes an arena
 * looks below that arena's root, if it has one. */
struct file_root {
    /* A name by which this process reaches the file, valid until the next call. */
    const char *(*reach)(struct arena *arena, const char *path);
    const char *(*real_path)(struct arena *arena, const char *path);
};

/* For the functions that take no arena: `path` below the arena's root. Use the result at once. */
const char *path_in_root(struct arena *arena, const char *path);

/* These return false with errno set; EINVAL means not a regular file. */

/* Reads at most `limit` bytes and adds a NUL. A longer file fails with EFBIG. */
bool file_read(struct arena *arena, const char *path, size_t limit, struct file *file);
/* Likewise, but a longer file gives its first `limit` bytes. */
bool file_read_start(struct arena *arena, const char *path, size_t limit, struct file *file);
/* Maps the file until the arena is freed. If it shrinks meanwhile, reading raises SIGBUS. */
bool file_map(struct arena *arena, const char *path, struct file *file);

/* A long search through such a mapping drops each window of this size once it has read it, so that
 * the file's size does not become our resident size. */
enum {
    FILE_WINDOW_BYTES = 128 * 1024
};
/* The bytes must come from file_map(). They stay readable. */
void file_drop_pages(const char *bytes, size_t size);

/* The text of a file of at most `limit` bytes, or NULL. */
const char *file_text(struct arena *arena, const char *path, size_t limit);

/* Where a symbolic link points, or NULL. It ignores the arena's root. */
const char *file_link(struct arena *arena, const char *path);

bool file_exists(const char *path);
bool file_is_directory(const char *path);
bool file_is_executable(const char *path);

/* The sorted names in a directory, without "." and "..". Fails with EFBIG past 65,536. */
bool file_list(struct arena *arena, const char *directory, struct strings *names);

const char *path_base(const char *path);
const char *path_directory(struct arena *arena, const char *path);
/* `path` as seen from `directory`, which may be NULL for the working directory. */
const char *path_from(struct arena *arena, const char *directory, const char *path);
/* Without symbolic links; the path itself if that fails. */
const char *path_real(struct arena *arena, const char *path);

#endif
