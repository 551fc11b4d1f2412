#include "rules/printed.h"

#include "slurm/step.h"

bool printed_is_live(const struct facts *facts)
{
    return facts->step->node_name;
}

const struct printed_line *printed_line_of(const struct facts *facts, const struct findings *out)
{
    const struct printed *printed = facts->printed;

    /* The plugin speaks unasked, and so only of a cause. */
    for (size_t i = 0; i < printed->count && (printed->names_cause || !printed_is_live(facts)); i++)
        if (text_is(printed->lines[i]->text->id, checks[out->current]->id))
            return printed->lines[i];
    return NULL;
}

struct finding *printed_finding_add(const struct printed_line *line, struct findings *out)
{
    struct finding *finding = finding_add(out, ACTION_WARN, "%s", line->text->cause);
    const char *place =
        line->file ? say(out, "%s, line %" PRIu64, line->file, line->number) : "in the output";

    finding->line = line;
    finding->scope = SCOPE_STEP;
    finding->speaks = SPEAKS_AT_ONCE;
    finding->found = say(out, "%s: %s", place, text_trim(out->arena, line->words));
    return finding;
}
