#include "node/space.h"

#include <errno.h>
#include <sys/statvfs.h>

#include "base/file.h"
#include "base/number.h"

struct free_space free_space_read(struct arena *arena, const char *directory)
{
    struct statvfs status;

    while (statvfs(directory, &status) != 0) {
        const bool is_missing = errno == ENOENT;
        const char *parent = path_directory(arena, directory);
        if (!is_missing || text_is(parent, directory))
            return (struct free_space){UNLIMITED, UNLIMITED};
        directory = parent;
    }
    return (struct free_space){
        status.f_blocks > 0 ? number_times(status.f_bavail, status.f_frsize) : UNLIMITED,
        status.f_files > 0 ? status.f_favail : UNLIMITED,
    };
}
