#include "checks/check.h"

static void check_tcp_interface(const struct facts *facts, struct findings *out)
{
    (void)facts;
    (void)out;
}

const struct check tcp_interface_check = {
    .id = "tcp-interface",
    .run = check_tcp_interface,
    .summary = "Reserved.",
    .when = "Never: this check is not written yet.",
    .action = "None.",
    .cure = "None.",
    .evidence = "None.",
};
