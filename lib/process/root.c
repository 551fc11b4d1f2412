#include "process/root.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"
#include "process/kernel.h"
#include "process/process.h"

struct process_root {
    /* First, so that a pointer to it is a pointer to the whole. */
    struct file_root base;
    int directory;
    /* How /proc shows the directory: "/", unless it lies in our own tree. */
    const char *shown;
    /* The file that was reached last, or -1; and its name below /proc/self/fd. */
    int file;
    char file_name[sizeof "/proc/self/fd/2147483647"];
};

static struct process_root *root_of(struct arena *arena)
{
    return (struct process_root *)*arena_file_root(arena);
}

/* Below /proc/PID/root an absolute symbolic link would lead back to our own root. openat2() keeps
 * it inside, from Linux 5.6 on. */
static const char *reach(struct arena *arena, const char *path)
{
    struct process_root *root = root_of(arena);
    const struct kernel_open_how how = {O_PATH | O_CLOEXEC, .resolve = KERNEL_RESOLVE_IN_ROOT};

    if (root->file >= 0)
        close(root->file);
    root->file = (int)syscall(KERNEL_OPENAT2, root->directory, path, &how, sizeof how);
    if (root->file < 0 && (errno == ENOSYS || errno == EAGAIN))
        return text_format(arena, "/proc/self/fd/%d/%s", root->directory, path);
    /* Every call fails on an empty name, with ENOENT. */
    if (root->file < 0)
        return "";
    (void)snprintf(root->file_name, sizeof root->file_name, "/proc/self/fd/%d", root->file);
    return root->file_name;
}

static const char *real_path(struct arena *arena, const char *path)
{
    const char *reached = reach(arena, path);
    const char *shown = root_of(arena)->file >= 0 ? file_link(arena, reached) : NULL;

    return shown ? root_own_path(arena, shown) : path;
}

static void release_root(void *data)
{
    const struct process_root *root = data;

    if (root->directory >= 0)
        close(root->directory);
    if (root->file >= 0)
        close(root->file);
}

bool root_enter(struct arena *arena, pid_t pid)
{
    const char *path = process_path(arena, pid, "root");
    const char *shown = file_link(arena, path);
    struct process_root *root = arena_guard(arena, sizeof *root, release_root);

    *root = (struct process_root){
        {reach, real_path}, open(path, O_PATH | O_DIRECTORY | O_CLOEXEC), shown, .file = -1};
    if (root->directory < 0 || !shown)
        return false;
    *arena_file_root(arena) = &root->base;
    return true;
}

const char *root_own_path(struct arena *arena, const char *shown)
{
    const char *prefix = root_of(arena)->shown;

    return text_starts(shown, prefix) && shown[strlen(prefix)] == '/' ? shown + strlen(prefix)
                                                                      : shown;
}
