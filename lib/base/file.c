#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    MAX_DIRECTORY_ENTRIES = 65536,
    READ_BYTES = 4096,
};

/* What the arena releases if it runs out of memory halfway. */
struct handle {
    bool is_open;
    int fd;
    DIR *directory;
    void *mapping;
    size_t mapped;
};

static void close_handle(struct handle *handle)
{
    const int saved = errno;

    if (handle->is_open)
        close(handle->fd);
    if (handle->directory)
        closedir(handle->directory);
    handle->is_open = false;
    handle->directory = NULL;
    errno = saved;
}

static void release_handle(void *data)
{
    struct handle *handle = data;

    close_handle(handle);
    if (handle->mapping)
        munmap(handle->mapping, handle->mapped);
}

const char *path_in_root(struct arena *arena, const char *path)
{
    const struct file_root *root = *arena_file_root(arena);

    return root ? root->reach(arena, path) : path;
}

static struct handle *open_regular(struct arena *arena, const char *path, struct stat *status)
{
    struct handle *handle = arena_guard(arena, sizeof *handle, release_handle);

    handle->fd = open(path_in_root(arena, path), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (handle->fd < 0)
        return NULL;
    handle->is_open = true;
    if (fstat(handle->fd, status) == 0) {
        if (S_ISREG(status->st_mode))
            return handle;
        errno = S_ISDIR(status->st_mode) ? EISDIR : EINVAL;
    }
    close_handle(handle);
    return NULL;
}

bool file_read_start(struct arena *arena, const char *path, size_t limit, struct file *file)
{
    struct handle *handle = open_regular(arena, path, &file->status);
    struct text text = {.arena = arena};
    ssize_t got = 1;

    if (!handle)
        return false;
    /* Sizes in /proc and /sys mean nothing, so read to the end. */
    while (got > 0 && text.length < limit) {
        char buffer[READ_BYTES];
        const size_t room = limit - text.length;
        got = TEMP_FAILURE_RETRY(
            read(handle->fd, buffer, room < sizeof buffer ? room : sizeof buffer));
        if (got > 0)
            text_add_bytes(&text, buffer, (size_t)got);
    }
    close_handle(handle);
    file->bytes = text_string(&text);
    file->size = text.length;
    return got >= 0;
}

bool file_read(struct arena *arena, const char *path, size_t limit, struct file *file)
{
    if (!file_read_start(arena, path, limit + 1, file))
        return false;
    errno = EFBIG;
    return file->size <= limit;
}

const char *file_text(struct arena *arena, const char *path, size_t limit)
{
    struct file file;

    return file_read(arena, path, limit, &file) ? file.bytes : NULL;
}

bool file_map(struct arena *arena, const char *path, struct file *file)
{
    struct handle *handle = open_regular(arena, path, &file->status);

    if (!handle)
        return false;
    file->size = (size_t)file->status.st_size;
    file->bytes = "";
    if (file->size > 0) {
        void *mapping = mmap(NULL, file->size, PROT_READ, MAP_PRIVATE, handle->fd, 0);
        if (mapping != MAP_FAILED) {
            file->bytes = handle->mapping = mapping;
            handle->mapped = file->size;
        }
    }
    close_handle(handle);
    if (file->size > 0 && !handle->mapping && errno == ENOMEM)
        arena_exhausted(arena);
    return file->size == 0 || handle->mapping;
}

void file_drop_pages(const char *bytes, size_t size)
{
    const size_t into_page = (uintptr_t)bytes % (size_t)sysconf(_SC_PAGESIZE);

    madvise((char *)bytes - into_page, into_page + size, MADV_DONTNEED);
}

bool file_exists(const char *path)
{
    return access(path, F_OK) == 0;
}

bool file_is_directory(const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool file_is_executable(const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

static int by_version(const void *a, const void *b)
{
    return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

bool file_list(struct arena *arena, const char *directory, struct strings *names)
{
    struct handle *handle = arena_guard(arena, sizeof *handle, release_handle);
    struct strings found = {0};
    int error = 0;

    *names = found;
    handle->directory = opendir(path_in_root(arena, directory));
    if (!handle->directory)
        return false;
    while (error == 0) {
        errno = 0;
        const struct dirent *entry = readdir(handle->directory);
        if (!entry) {
            error = errno;
            break;
        }
        if (found.count == MAX_DIRECTORY_ENTRIES)
            error = EFBIG;
        else if (!text_among(entry->d_name, ". .."))
            strings_add(arena, &found, text_copy(arena, entry->d_name));
    }
    close_handle(handle);
    errno = error;
    if (error != 0)
        return false;
    if (found.count > 1)
        qsort(found.items, found.count, sizeof *found.items, by_version);
    *names = found;
    return true;
}

const char *path_base(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash ? slash + 1 : path;
}

const char *path_directory(struct arena *arena, const char *path)
{
    const char *slash = strrchr(path, '/');

    if (!slash)
        return ".";
    return slash == path ? "/" : text_slice(arena, path, (size_t)(slash - path));
}

const char *path_from(struct arena *arena, const char *directory, const char *path)
{
    if (!directory || !*directory || path[0] == '/')
        return path;

    const size_t length = strlen(directory) - text_ends(directory, "/");
    const size_t rest = strlen(path) + 1;
    char *joined = memcpy(arena_alloc(arena, length + 1 + rest), directory, length);
    joined[length] = '/';
    memcpy(joined + length + 1, path, rest);
    return joined;
}

const char *path_real(struct arena *arena, const char *path)
{
    const struct file_root *root = *arena_file_root(arena);
    char real[PATH_MAX];

    if (root)
        return root->real_path(arena, path);
    return realpath(path, real) ? text_copy(arena, real) : path;
}

const char *file_link(struct arena *arena, const char *path)
{
    char target[PATH_MAX];
    const ssize_t length = readlink(path, target, sizeof target);

    return length > 0 && length < PATH_MAX ? text_slice(arena, target, (size_t)length) : NULL;
}
