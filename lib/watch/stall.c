#include "watch/stall.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/file.h"
#include "inspect/output.h"
#include "inspect/script_signs.h"
#include "process/process.h"

enum {
    QUIET_US = 10000000,
    OCTAL = 8,
};

static const char *stream_path(struct arena *arena, pid_t pid, size_t stream)
{
    return process_path(arena, pid, text_format(arena, "fd/%zu", stream + 1));
}

/* All zeros unless it is a regular file. */
static struct stat stream_status(struct arena *arena, pid_t pid, size_t stream)
{
    struct stat status;

    return stat(stream_path(arena, pid, stream), &status) == 0 && S_ISREG(status.st_mode)
               ? status
               : (struct stat){0};
}

static uint64_t start_of_own_output(struct arena *arena, const struct stall *stall,
                                    const struct step *step, size_t stream)
{
    const struct stat now = stream_status(arena, stall->launch, stream);
    const char *about =
        process_text(arena, stall->launch, text_format(arena, "fdinfo/%zu", stream + 1));

    for (size_t i = 0; i < BATCH_OUTPUTS && stall->has_one_launch; i++)
        if (step->outputs[i].path &&
            text_is(step->outputs[i].path,
                    file_link(arena, stream_path(arena, stall->launch, stream))))
            return step->outputs[i].start;
    return stall->has_one_launch && !(process_field(about, "flags:", OCTAL) & O_APPEND)
               ? 0
               : (uint64_t)now.st_size;
}

static const struct inspection *read_output(struct arena *arena, const struct stall *stall,
                                            const struct request *request)
{
    struct scan *scan = scan_new(arena);

    for (size_t i = 0; i < BATCH_OUTPUTS; i++)
        scan_edges(scan, stream_path(arena, stall->launch, i), stall->from[i]);

    const struct inspection *inspection = inspect_output(arena, *request, scan);
    for (size_t i = 0; inspection && i < inspection->findings.count; i++)
        finding_cure_if(&inspection->findings, inspection->findings.items[i],
                        "if the launch now hangs, as it seems to",
                        text_format(arena, "scancel %" PRIu32, request->step->job));
    return inspection;
}

const struct inspection *stall_look(struct arena *arena, struct stall *stall,
                                    const struct request *request, pid_t launch)
{
    const bool is_new = launch != stall->launch;
    uint64_t size = 0;

    stall->launch = launch;
    for (size_t i = 0; i < BATCH_OUTPUTS; i++) {
        size += (uint64_t)stream_status(arena, launch, i).st_size;
        if (is_new)
            stall->from[i] = start_of_own_output(arena, stall, request->step, i);
    }
    if (is_new || size != stall->size) {
        stall->size = size;
        stall->grew_us = clock_us();
        stall->is_read = false;
    }
    if (stall->is_read || size == 0 || clock_us() - stall->grew_us < QUIET_US)
        return NULL;
    stall->is_read = true;
    return read_output(arena, stall, request);
}
