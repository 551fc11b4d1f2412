#include "policy/trust.h"

#include <stdint.h>
#include <sys/stat.h>

#include "base/file.h"

enum {
    /* The kernel's own limit. */
    MAX_LINKS = 40
};

static const char *flaw_of(struct arena *arena, const char *path, const struct stat *status,
                           uid_t slurm_user)
{
    /* In a sticky directory such as /tmp, only an entry's owner can replace it. */
    const bool is_sticky = S_ISDIR(status->st_mode) && (status->st_mode & S_ISVTX);

    if (status->st_uid != 0 && status->st_uid != slurm_user)
        return text_format(arena,
                           "%s belongs to user %ju, who is neither root nor SlurmUser (chown root)",
                           path, (uintmax_t)status->st_uid);
    if ((status->st_mode & (S_IWGRP | S_IWOTH)) && !is_sticky && !S_ISLNK(status->st_mode))
        return text_format(arena, "%s is writable by others than its owner (chmod go-w)", path);
    return NULL;
}

const char *trust_find_flaw(struct arena *arena, const char *path, uid_t slurm_user)
{
    /* The path itself, and then the target of each symbolic link on the way. */
    struct strings paths = strings_of(arena, &path, 1);

    for (size_t i = 0; i < paths.count && i <= MAX_LINKS; i++) {
        const struct strings names = strings_split(arena, paths.items[i], "/");
        const char *entry = "/";
        for (size_t depth = 0; depth <= names.count; depth++) {
            struct stat status;
            if (depth > 0)
                entry = path_from(arena, entry, names.items[depth - 1]);
            if (lstat(entry, &status) != 0)
                return text_format(arena, "%s cannot be examined", entry);

            const char *flaw = flaw_of(arena, entry, &status, slurm_user);
            if (flaw)
                return flaw;

            const char *link = S_ISLNK(status.st_mode) ? file_link(arena, entry) : NULL;
            const char *target = link ? path_from(arena, path_directory(arena, entry), link) : NULL;
            if (target && !strings_has(paths, target))
                strings_add(arena, &paths, target);
        }
    }
    return paths.count > MAX_LINKS ? "too many symbolic links lead to it" : NULL;
}
