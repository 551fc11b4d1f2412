/* For the runtimes' choose_transport(), which fill in one struct transport together. */
#ifndef HPCCHECK_TRANSPORT_CHOICE_H
#define HPCCHECK_TRANSPORT_CHOICE_H

#include "runtime/transport.h"

struct transport_choice {
    struct arena *arena;
    const struct program *program;
    const struct node *node;
    struct transport transport;
};

/* One way in which the process may come to use verbs. The fields are as in struct transport. */
struct verbs_use {
    enum reliance use;
    const char *user;
    /* For USE_FORCED. */
    struct parameter forced_by;
    bool falls_back_to_tcp;
    const char *smaller_pool;
};

#define VERBS_UNMEASURED "its needs have not been measured, so this may be enough"

static inline enum reliance reliance_min(enum reliance a, enum reliance b)
{
    return a < b ? a : b;
}

/* The surest use is the one that counts. */
void transport_use_verbs(struct transport_choice *choice, struct verbs_use verbs);

/* Likewise, for a user that has no fallback, and whose need for memory is not known. */
void transport_use_unmeasured_verbs(struct transport_choice *choice, enum reliance use,
                                    const char *user);

#endif
