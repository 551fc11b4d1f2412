/* A batch script's launch that has printed a known failure, and then neither ends nor prints. */
#ifndef HPCCHECK_STALL_H
#define HPCCHECK_STALL_H

#include <sys/types.h>

#include "inspect/inspect.h"

struct stall {
    /* The script has one launch and no second try, so all that it has printed is of that launch. */
    bool has_one_launch;

    /* The srun or mpirun that is being followed, and where its own output starts. */
    pid_t launch;
    uint64_t from[BATCH_OUTPUTS];
    /* How much it has printed, since when, and whether that has been read. */
    uint64_t size;
    int64_t grew_us;
    bool is_read;
};

/* `launch` is the script's oldest running srun or mpirun. NULL if there is nothing to say. */
const struct inspection *stall_look(struct arena *arena, struct stall *stall,
                                    const struct request *request, pid_t launch);

#endif
