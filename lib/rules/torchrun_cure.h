/* The cures for torchrun, which are edits of its options and of srun's. */
#ifndef HPCCHECK_TORCHRUN_CURE_H
#define HPCCHECK_TORCHRUN_CURE_H

#include "rules/check.h"
#include "runtime/torch.h"

enum torchrun_change {
    /* For a step with more tasks than the group has room for. */
    ONE_TASK_A_NODE = 1 << 0,
    MEET_ON_FIRST_NODE = 1 << 1,
    /* Likewise, and with no need of ranks. */
    MEET_BY_C10D = 1 << 2,
    OWN_RANK = 1 << 3,
};

/* One cure that makes those changes; NULL for none. */
const char *torchrun_cure(const struct facts *facts, const struct findings *out, unsigned changes);

const char *torchrun_cure_set(const struct findings *out, const struct torch *torch,
                              enum torch_setting setting, const char *value);

#endif
