/* How far a launcher has come that starts its workers only once it has met its peers. */
#ifndef HPCCHECK_PROCESS_RENDEZVOUS_H
#define HPCCHECK_PROCESS_RENDEZVOUS_H

#include "process/connections.h"

enum {
    OVERDUE_SECONDS = 60
};

struct rendezvous {
    /* If it has none, it has waited for OVERDUE_SECONDS. */
    bool has_workers;
    /* The port at which they meet. It is read only for a launcher that waits. */
    struct port_use store;
};

#endif
