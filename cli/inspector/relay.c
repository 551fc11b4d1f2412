#include "relay.h"

#include <string.h>
#include <sysexits.h>
#include <unistd.h>

#include "base/number.h"
#include "runtime/hidden_mpi.h"
#include "slurm/relay.h"
#include "srun_process.h"

struct relay {
    uint32_t srun;
    bool is_written;
};

static bool may_start_mpi(struct arena *arena, uint32_t launcher)
{
    const char *directory = srun_process_link(arena, launcher, "cwd");

    return !directory || chdir(directory) != 0 ||
           mpirun_may_start_mpi(arena, srun_process_list(arena, launcher, "cmdline"),
                                srun_process_list(arena, launcher, "environ"));
}

static void copy_text(struct arena *arena, void *context)
{
    struct relay *relay = context;
    const uint32_t launcher = srun_silencing_launcher(arena, relay->srun);
    struct relay_request request;

    if (!launcher || read(STDIN_FILENO, &request, sizeof request) != sizeof request)
        return;
    if (request.harms_only_mpi && !may_start_mpi(arena, launcher))
        return;

    const int fd = srun_open_standard_error(arena, launcher);
    relay->is_written =
        fd >= 0 && write(fd, request.text, strnlen(request.text, sizeof request.text)) > 0;
}

int relay_write(const char *srun)
{
    struct relay relay = {number32_or(srun, 0)};

    return arena_run(copy_text, &relay) && relay.is_written ? EX_OK : EX_IOERR;
}
