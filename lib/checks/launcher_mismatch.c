#include "checks/check.h"

static void check_launcher_mismatch(const struct facts *facts, struct findings *out)
{
    (void)facts;
    (void)out;
}

const struct check launcher_mismatch_check = {
    .id = "launcher-mismatch",
    .run = check_launcher_mismatch,
    .summary = "Reserved.",
    .when = "Never: this check is not written yet.",
    .action = "None.",
    .cure = "None.",
    .evidence = "None.",
};
