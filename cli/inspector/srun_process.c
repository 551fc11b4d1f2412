#include "srun_process.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "runtime/runtime.h"

enum {
    MAX_FILE_BYTES = 8 << 20,
    MAX_ANCESTORS = 4,
};

static const char *path_of(struct arena *arena, uint32_t pid, const char *name)
{
    return text_format(arena, "/proc/%" PRIu32 "/%s", pid, name);
}

struct strings srun_process_list(struct arena *arena, uint32_t pid, const char *name)
{
    struct strings list = {0};
    struct file file;

    if (file_read(arena, path_of(arena, pid, name), MAX_FILE_BYTES, &file))
        for (size_t at = 0; at < file.size; at += strlen(file.bytes + at) + 1)
            strings_add(arena, &list, file.bytes + at);
    return list;
}

const char *srun_process_link(struct arena *arena, uint32_t pid, const char *name)
{
    return file_link(arena, path_of(arena, pid, name));
}

/* A number with a leading zero is octal, as the flags are. */
static uint32_t number_after(struct arena *arena, uint32_t pid, const char *name, const char *label)
{
    const char *text = file_text(arena, path_of(arena, pid, name), MAX_FILE_BYTES);
    const char *line = text ? strstr(text, label) : NULL;

    return line ? (uint32_t)strtoul(line + strlen(label), NULL, 0) : 0;
}

static uint32_t parent_of(struct arena *arena, uint32_t pid)
{
    return number_after(arena, pid, "status", "\nPPid:");
}

bool srun_is_sibling(struct arena *arena, uint32_t srun, uint32_t other)
{
    const uint32_t parent = parent_of(arena, srun);

    return parent != 0 && parent == parent_of(arena, other);
}

uint32_t srun_silencing_launcher(struct arena *arena, uint32_t srun)
{
    if (!text_is(srun_process_link(arena, srun, "fd/2"), "/dev/null"))
        return 0;

    const uint32_t parent = parent_of(arena, srun);
    const struct strings words = srun_process_list(arena, parent, "cmdline");
    const char *file = srun_process_link(arena, parent, "exe");
    return (words.count > 0 && runtime_is_launcher(path_base(words.items[0]))) ||
                   (file && runtime_is_launcher(path_base(file)))
               ? parent
               : 0;
}

/* A file that is opened anew has an offset of its own. Unless its first writer appends too, as with
 * Slurm's output files, the two would overwrite each other; so then an ancestor's is taken. */
int srun_open_standard_error(struct arena *arena, uint32_t launcher)
{
    uint32_t pid = launcher;
    struct stat status;

    for (unsigned i = 0; i < MAX_ANCESTORS && stat(path_of(arena, pid, "fd/2"), &status) == 0;
         i++) {
        if (!S_ISREG(status.st_mode) || (number_after(arena, pid, "fdinfo/2", "flags:") & O_APPEND))
            return open(path_of(arena, pid, "fd/2"),
                        O_WRONLY | O_APPEND | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
        pid = parent_of(arena, pid);
    }
    return -1;
}
