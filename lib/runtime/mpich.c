#include "runtime/mpich.h"

#include "base/env.h"

/* The first prefix under which the variable is set wins, even with an empty value. MVAPICH reads
 * its own prefix in place of MPIR_PARAM_. */
struct parameter mpich_parameter(struct arena *arena, const struct program *program,
                                 const char *name)
{
    const char *const prefixes[] = {
        "MPIR_CVAR_",
        program->mpi.family == MPI_MVAPICH ? "MVP_" : "MPIR_PARAM_",
        "MPICH_",
    };

    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        const char *variable = text_format(arena, "%s%s", prefixes[i], name);
        if (env_get(program->env, variable))
            return (struct parameter){variable, env_value(program->env, variable)};
    }
    return (struct parameter){text_format(arena, "%s%s", prefixes[0], name), NULL};
}
