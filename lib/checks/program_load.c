#include "checks/check.h"

static void check_program_load(const struct facts *facts, struct findings *out)
{
    (void)facts;
    (void)out;
}

const struct check program_load_check = {
    .id = "program-load",
    .run = check_program_load,
    .summary = "Reserved.",
    .when = "Never: this check is not written yet.",
    .action = "None.",
    .cure = "None.",
    .evidence = "None.",
};
