#include "program/transport.h"

#include "program/mpi.h"
#include "program/program.h"
#include "program/runtime.h"

void transport_use_verbs(struct transport_choice *choice, struct verbs_use verbs)
{
    struct transport *transport = &choice->transport;

    /* One user that cannot fall back is enough to stop the process. */
    if (verbs.use >= USE_DEFAULT && !verbs.falls_back_to_tcp)
        transport->falls_back_to_tcp = false;
    if (verbs.use <= transport->verbs)
        return;
    transport->verbs = verbs.use;
    transport->verbs_user = verbs.user;
    transport->falls_back_to_tcp = verbs.falls_back_to_tcp;
    transport->smaller_pool = verbs.smaller_pool;
    if (verbs.use == USE_FORCED)
        transport->forced_by =
            text_format(choice->arena, "%s=%s", verbs.forced_by.name, verbs.forced_by.value);
}

void transport_use_unmeasured_verbs(struct transport_choice *choice, enum reliance use,
                                    const char *user)
{
    transport_use_verbs(choice, (struct verbs_use){use, user, .smaller_pool = VERBS_UNMEASURED});
}

const struct transport *transport_choose(struct arena *arena, const struct program *program,
                                         const struct node *node)
{
    struct transport_choice *choice = arena_alloc(arena, sizeof *choice);
    const struct runtime *mpi = program_starts_mpi(program) ? program->mpi->runtime : NULL;

    *choice = (struct transport_choice){arena, program, node, {0}};
    if (mpi && mpi->choose_transport)
        mpi->choose_transport(choice);
    for (const struct runtime *const *runtime = runtimes; *runtime; runtime++)
        if (!runtime_is_mpi(*runtime) && (*runtime)->choose_transport)
            (*runtime)->choose_transport(choice);
    return &choice->transport;
}

struct strings transport_omnipath_settings(struct arena *arena, const struct program *program,
                                           const char *provider)
{
    const struct runtime *mpi = program->mpi->runtime;

    return strings_split(
        arena,
        mpi && mpi->omnipath_settings ? mpi->omnipath_settings(arena, program, provider) : NULL,
        " ");
}
