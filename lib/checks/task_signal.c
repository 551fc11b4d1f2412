#include "checks/check.h"

static void check_task_signal(const struct facts *facts, struct findings *out)
{
    (void)facts;
    (void)out;
}

const struct check task_signal_check = {
    .id = "task-signal",
    .run = check_task_signal,
    .summary = "Reserved.",
    .when = "Never: this check is not written yet.",
    .action = "None.",
    .cure = "None.",
    .evidence = "None.",
};
