#include "checks/fabric.h"

#include <string.h>

/* Some MPI libraries join their tasks even under --mpi=none; GASNet and NCCL have their own ways.
 */
static bool tasks_run_alone(const struct facts *facts)
{
    const struct program *program = facts->program;
    const bool farm = step_asked_for_none(facts->step) != TRI_NO || facts->farm_sign;

    return farm && program->mpi.initialised && !program->gasnet.conduit && !program->nccl &&
           !(program->mpi.client.fits & PMI_BIT(facts->step->pmi));
}

bool fabric_is_needed(const struct facts *facts)
{
    return facts->step->nodes > 1 && !tasks_run_alone(facts);
}

bool fabric_wrapper_decides(const struct facts *facts, const char *variable)
{
    return facts->program->env_cleared || strings_has(facts->program->overridden, variable);
}

const char *fabric_export_cure(const struct facts *facts, const struct findings *out,
                               struct strings settings)
{
    const char *words = strings_join(out->arena, settings, " ");

    for (size_t i = 0; i < settings.count; i++) {
        const char *setting = settings.items[i];
        if (fabric_wrapper_decides(facts, text_slice(out->arena, setting, strcspn(setting, "="))))
            return say(out, "put `env %s` just before %s", words, facts->program->name);
    }
    return say(out, "export %s", words);
}
