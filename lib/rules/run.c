#include "rules/run.h"

#include "program/program.h"
#include "rules/cure.h"

static check_function *function_for(const struct check *check, const struct facts *facts)
{
    if (facts->moment == MOMENT_AFTER_DEATH)
        return check->after_death;
    if (facts->moment == MOMENT_IN_SRUN)
        return check->in_srun;
    return !facts->program->unknown || check->any_program ? check->run : NULL;
}

void checks_run(const struct facts *facts, struct findings *out)
{
    for (out->current = 0; out->current < CHECK_COUNT; out->current++) {
        check_function *run = function_for(checks[out->current], facts);
        if (run)
            run(facts, out);
    }
    for (size_t i = 0; i < out->count; i++)
        if (out->items[i]->cure_count == 0)
            finding_cure(out, out->items[i], cure_of_fix(facts, out, out->items[i]));
}
