#include "checks/check.h"

static void check_inherited_setting(const struct facts *facts, struct findings *out)
{
    (void)facts;
    (void)out;
}

const struct check inherited_setting_check = {
    .id = "inherited-setting",
    .run = check_inherited_setting,
    .summary = "Reserved.",
    .when = "Never: this check is not written yet.",
    .action = "None.",
    .cure = "None.",
    .evidence = "None.",
};
