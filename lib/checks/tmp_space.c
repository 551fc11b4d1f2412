#include "checks/check.h"

static void check_tmp_space(const struct facts *facts, struct findings *out)
{
    (void)facts;
    (void)out;
}

const struct check tmp_space_check = {
    .id = "tmp-space",
    .run = check_tmp_space,
    .summary = "Reserved.",
    .when = "Never: this check is not written yet.",
    .action = "None.",
    .cure = "None.",
    .evidence = "None.",
};
