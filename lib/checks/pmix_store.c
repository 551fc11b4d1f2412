#include "checks/check.h"

static void check_pmix_store(const struct facts *facts, struct findings *out)
{
    (void)facts;
    (void)out;
}

const struct check pmix_store_check = {
    .id = "pmix-store",
    .run = check_pmix_store,
    .summary = "Reserved.",
    .when = "Never: this check is not written yet.",
    .action = "None.",
    .cure = "None.",
    .evidence = "None.",
};
