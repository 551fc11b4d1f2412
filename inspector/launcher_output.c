#include "launcher_output.h"

#include <fcntl.h>

#include "base/bounds.h"
#include "base/file.h"
#include "program/runtime.h"

enum {
    MAX_ANCESTORS = 4,
    OCTAL = 8,
};

pid_t launcher_that_silences(struct arena *arena, pid_t srun)
{
    const pid_t parent = process_parent(arena, srun);
    const struct strings words = process_list(arena, parent, "cmdline", MAX_PROCESS_LIST_BYTES);
    const char *file = file_link(arena, process_path(arena, parent, "exe"));
    const bool is_launcher = (words.count > 0 && runtime_is_launcher(path_base(words.items[0]))) ||
                             (file && runtime_is_launcher(path_base(file)));

    return is_launcher && text_is(file_link(arena, process_path(arena, srun, "fd/2")), "/dev/null")
               ? parent
               : 0;
}

/* A file that is opened anew has an offset of its own. Unless its first writer appends too, as with
 * Slurm's output files, the two would overwrite each other; so then an ancestor's is taken. */
int launcher_open_standard_error(struct arena *arena, pid_t launcher)
{
    struct stat status;
    pid_t pid = launcher;

    for (unsigned i = 0; i < MAX_ANCESTORS; i++, pid = process_parent(arena, pid)) {
        const char *path = process_path(arena, pid, "fd/2");
        if (stat(path, &status) != 0)
            break;
        if (!S_ISREG(status.st_mode) ||
            (process_field(process_text(arena, pid, "fdinfo/2"), "flags:", OCTAL) & O_APPEND))
            return open(path, O_WRONLY | O_APPEND | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
    }
    return -1;
}
