#include "archive.h"

#include <ftw.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/env.h"
#include "base/file.h"
#include "node/node.h"

enum {
    OPEN_DIRECTORIES = 16
};

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status;
    (void)kind;
    (void)walk;
    (void)remove(path);
    return 0;
}

static void remove_tree(void *data)
{
    const char *path = *(const char **)data;

    if (path)
        nftw(path, remove_entry, OPEN_DIRECTORIES, FTW_DEPTH | FTW_PHYS);
}

const char *archive_scratch(struct arena *arena)
{
    const char *parent = env_value(env_view(environ), "TMPDIR");
    /* It must still be found after a change of directory. */
    char *name =
        text_format(arena, "%s/hpccheck-XXXXXX", path_real(arena, parent ? parent : "/tmp"));
    const char **made = arena_guard(arena, sizeof *made, remove_tree);

    *made = mkdtemp(name);
    return *made;
}

static bool run_tar(const char *const argv[], int output)
{
    posix_spawn_file_actions_t actions;
    pid_t pid = 0;
    int status = -1;

    if (posix_spawn_file_actions_init(&actions) != 0)
        return false;
    if (posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO) == 0 &&
        posix_spawnp(&pid, "tar", &actions, NULL, (char *const *)argv, environ) == 0)
        waitpid(pid, &status, 0);
    posix_spawn_file_actions_destroy(&actions);
    return status == 0;
}

bool archive_pack(struct arena *arena, const char *directory, int output)
{
    const char *const argv[] = {"tar",
                                "-czf-",
                                "--numeric-owner",
                                "--owner=0",
                                "--group=0",
                                "--mode=a+rX",
                                text_format(arena, "--directory=%s", directory),
                                ".",
                                NULL};

    return run_tar(argv, output);
}

static const char *unpack(struct arena *arena, const char *archive)
{
    const char *directory = archive_scratch(arena);

    if (!directory)
        return NULL;
    /* Without --force-local, a name with a colon would be a remote host's. */
    const char *const argv[] = {"tar",
                                "-x",
                                "--force-local",
                                "--no-same-owner",
                                "--no-same-permissions",
                                text_format(arena, "--file=%s", archive),
                                text_format(arena, "--directory=%s", directory),
                                NULL};
    return run_tar(argv, STDERR_FILENO) ? directory : NULL;
}

/* A tree that was made by hand, or a live root, need not have gather's own file. */
bool archive_is_machine(struct arena *arena, const char *directory)
{
    const struct node *node = node_new(arena, directory);
    struct strings unused;

    return node->record.count > 0 || node_attribute(arena, node, "proc/meminfo") ||
           file_list(arena, path_from(arena, directory, "sys/class/infiniband"), &unused) ||
           file_list(arena, path_from(arena, directory, "sys/class/net"), &unused);
}

int archive_apply_sysroot(const struct invocation *invocation, struct settings *settings)
{
    struct arena *arena = invocation->arena;
    const char *given = invocation->sysroot;

    if (!given)
        return EX_OK;
    if (!file_exists(given))
        return command_fail(invocation, EX_USAGE, "--sysroot: there is no %s", given);
    settings->sysroot = file_is_directory(given) ? path_real(arena, given) : unpack(arena, given);
    if (!settings->sysroot)
        return command_fail(invocation, EX_USAGE,
                            "--sysroot: %s is neither a directory nor a tar archive", given);
    if (!archive_is_machine(arena, settings->sysroot))
        return command_fail(invocation, EX_DATAERR,
                            "--sysroot: %s is not a recorded machine, since it has no readable "
                            "file " NODE_RECORD " at its top; record one with hpccheck gather",
                            given);
    if (node_recorded(node_new(arena, settings->sysroot), "format", NODE_RECORD_FORMAT) >
        NODE_RECORD_FORMAT)
        return command_fail(invocation, EX_USAGE, "--sysroot: %s was gathered by a later hpccheck",
                            given);
    return EX_OK;
}
