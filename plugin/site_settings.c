#include "site_settings.h"

#include <errno.h>
#include <slurm/slurm.h>
#include <sys/uio.h>
#include <unistd.h>

#include "policy/settings_file.h"
#include "site_file.h"

/* What the child sends. The pointer in `file` is its own, and the text follows instead. */
struct answer {
    struct config_file file;
    char text[SETTINGS_MAX_FILE_BYTES + 1];
};

/* Slurm's own copy of slurm.conf, which it exports to all its plugins. */
extern slurm_conf_t slurm_conf;

static void send_file(struct arena *arena, void *context)
{
    const struct site_file_work *work = context;
    struct config_file file = config_file_read(arena, work->path, *(const uid_t *)work->context);
    const struct iovec pieces[] = {{&file, sizeof file}, {(char *)file.bytes, file.size}};

    if (writev(STDOUT_FILENO, pieces, COUNT_OF(pieces)) < 0)
        return;
}

static void read_in_child(const struct site_file_work *work)
{
    arena_run(send_file, (void *)work);
}

static struct config_file read_with_deadline(struct arena *arena, const struct settings *line,
                                             uid_t slurm_user)
{
    /* Half of the time that a step may lose to us, since the inspection is still to come. */
    const struct site_file_work work = {line->config, line->timeout_ms / 2, read_in_child,
                                        &slurm_user};
    struct answer *answer = arena_alloc(arena, sizeof *answer);
    const ssize_t size = site_file_run(&work, answer, sizeof *answer);

    if (size < 0)
        return (struct config_file){.error = errno};
    if ((size_t)size != offsetof(struct answer, text) + answer->file.size)
        return (struct config_file){.error = EIO};
    answer->file.bytes = answer->text;
    return answer->file;
}

struct settings *site_settings_load(struct arena *arena, struct strings arguments)
{
    return settings_load_with(arena, arguments, "plugstack.conf", slurm_conf.slurm_user_id,
                              read_with_deadline);
}
