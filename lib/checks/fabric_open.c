#include "rules/check.h"

const struct check fabric_open_check = {
    .id = "fabric-open",
    .summary = "A network library chose a device or a way that does not work.",
    .when = "UCX, libfabric and Open MPI try the devices that they find. One may be there and yet "
            "be unusable, as may shared memory between containers.",
    .action = "It explains this after the failure, from what the job has printed.",
    .cure = "Name a device or provider that works. The message gives the variable.",
    .evidence = "This rests on the libraries' source and on public reports.",
};
