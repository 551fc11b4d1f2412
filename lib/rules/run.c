#include "rules/run.h"

#include <stdlib.h>

#include "program/program.h"
#include "rules/cure.h"
#include "rules/printed.h"

static void explain_printed(const struct facts *facts, struct findings *out)
{
    const struct printed_line *line = printed_line_of(facts, out);
    const size_t before = out->count;

    if (checks[out->current]->after_output)
        checks[out->current]->after_output(facts, out);
    if (line && out->count == before)
        printed_finding_add(line, out);
    if (line && out->items[before]->cure_count == 0)
        finding_cure(out, out->items[before], line->text->cure);
}

static int by_position(const void *a, const void *b)
{
    const uint64_t first = (*(const struct finding *const *)a)->line->position;
    const uint64_t second = (*(const struct finding *const *)b)->line->position;

    return (first > second) - (first < second);
}

static check_function *function_for(const struct check *check, const struct facts *facts)
{
    if (facts->moment == MOMENT_LASTING)
        return check->when_lasting;
    if (facts->moment == MOMENT_AFTER_DEATH)
        return check->after_death;
    if (facts->moment == MOMENT_IN_SRUN)
        return check->in_srun;
    if (facts->moment == MOMENT_AFTER_OUTPUT)
        return explain_printed;
    return !facts->program->unknown || check->any_program ? check->run : NULL;
}

void checks_run(const struct facts *facts, struct findings *out)
{
    for (out->current = 0; out->current < CHECK_COUNT; out->current++) {
        check_function *run = function_for(checks[out->current], facts);
        if (run)
            run(facts, out);
    }
    if (facts->moment == MOMENT_AFTER_OUTPUT && out->count > 1)
        qsort((void *)out->items, out->count, sizeof(struct finding *), by_position);
    for (size_t i = 0; i < out->count; i++)
        if (out->items[i]->cure_count == 0)
            finding_cure(out, out->items[i], cure_of_fix(facts, out, out->items[i]));
}
