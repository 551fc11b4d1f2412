#include "fuzz.h"

#include <dirent.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/number.h"
#include "program/transport.h"
#include "rules/run.h"
#include "slurm/step.h"

/* `run` renames the library's file functions to these, so no input can name a real file. */
int confined_open(const char *path, int flags, mode_t mode);
DIR *confined_opendir(const char *path);
int confined_stat(const char *path, struct stat *status);
int confined_lstat(const char *path, struct stat *status);
int confined_access(const char *path, int mode);
ssize_t confined_readlink(const char *path, char *target, size_t size);
char *confined_realpath(const char *path, char *real);
int confined_glob(const char *pattern, int flags, void *on_error, glob_t *found);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const char *root(void)
{
    const char *directory = getenv("FUZZ_ROOT");

    assert(directory && strlen(directory) < PATH_MAX);
    return directory;
}

/* As below chroot(): ".." stops at the root. The result lasts until the next call. */
static const char *confine(const char *path)
{
    static char inside[2 * PATH_MAX + 2];
    const size_t top = strlen(root());
    size_t end = top;

    if (!*path || strlen(path) >= PATH_MAX)
        return "";
    memcpy(inside, root(), top);
    for (size_t length = 0; *path; path += length + (path[length] == '/')) {
        length = strcspn(path, "/");
        if (length == 2 && text_starts(path, "..")) {
            while (end > top && inside[--end] != '/')
                continue;
        } else if (length > 0) {
            inside[end++] = '/';
            memcpy(inside + end, path, length);
            end += length;
        }
    }
    inside[end] = '\0';
    return inside;
}

int confined_open(const char *path, int flags, mode_t mode)
{
    return open(confine(path), flags, mode);
}

DIR *confined_opendir(const char *path)
{
    return opendir(confine(path));
}

int confined_stat(const char *path, struct stat *status)
{
    return stat(confine(path), status);
}

int confined_lstat(const char *path, struct stat *status)
{
    return lstat(confine(path), status);
}

int confined_access(const char *path, int mode)
{
    return access(confine(path), mode);
}

ssize_t confined_readlink(const char *path, char *target, size_t size)
{
    return readlink(confine(path), target, size);
}

char *confined_realpath(const char *path, char *real)
{
    char outside[PATH_MAX];

    if (!realpath(confine(path), outside) || !text_starts(outside, root()))
        return NULL;
    (void)snprintf(real, PATH_MAX, "%s", text_is(outside, root()) ? "/" : outside + strlen(root()));
    return real;
}

int confined_glob(const char *pattern, int flags, void *on_error, glob_t *found)
{
    (void)pattern, (void)flags, (void)on_error;
    *found = (glob_t){0};
    return GLOB_NOMATCH;
}

void fuzz_put(const char *path, struct span bytes)
{
    /* O_TRUNC would make ext4 flush the file each time. */
    const int fd = confined_open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0755);

    if (fd < 0 || write(fd, bytes.bytes, bytes.size) != (ssize_t)bytes.size ||
        ftruncate(fd, (off_t)bytes.size) != 0 || close(fd) != 0)
        abort();
}

void fuzz_checks(struct arena *arena, const struct program *program, const struct node *node)
{
    static const char *const types[] = {"none", "pmi2", "pmix"};
    struct step step = {
        .uid = 1000,
        .tasks = 8,
        .nodes = 2,
        .local_tasks = 4,
        .cpus = 2,
        .layout = layout_even(arena, 8, 2),
        .origin = ORIGIN_NOT_CHOSEN,
        .line.components = 1,
        .line.commands = &(struct strings){0},
        .memlock = {.known = true, .soft = MIB, .hard = GIB},
    };
    const struct facts facts = {
        .step = &step,
        .node = node,
        .program = program,
        .transport = transport_choose(arena, program, node),
        .local_tasks = step.local_tasks,
        .memlock_min = 64 * MIB,
    };

    for (size_t i = 0; i < COUNT_OF(types); i++) {
        struct findings out = {.arena = arena};
        step_set_mpi(&step, types[i]);
        checks_run(&facts, &out);
        for (size_t j = 0; j < out.count; j++)
            assert(!out.items[j]->doubt || out.items[j]->proposed == ACTION_WARN);
    }
}

static void call_harness(struct arena *arena, void *context)
{
    struct input input = {.bytes = *(const struct span *)context, .rest = {"", 0}};
    const size_t length = strnlen(input.bytes.bytes, input.bytes.size);

    input.text = text_slice(arena, input.bytes.bytes, length);
    if (length < input.bytes.size)
        input.rest = (struct span){input.bytes.bytes + length + 1, input.bytes.size - length - 1};
    fuzz(arena, &input);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct span bytes = {(const char *)data, size};

    if (!arena_run(call_harness, &bytes))
        abort();
    return 0;
}
