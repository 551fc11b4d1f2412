#include "inspect/output.h"

#include <string.h>

#include "printed/causes.h"
#include "program/identify.h"

/* The loader starts its line with the program's name, after any label of srun's or mpirun's. */
static struct program *program_named_by_loader(struct arena *arena, const struct step *step,
                                               const struct printed *printed)
{
    for (size_t i = 0; i < printed->count; i++) {
        const struct printed_line *line = printed->lines[i];
        const struct strings parts = strings_split(arena, line->words, ": ");
        if (!text_is(line->text->id, checks[CHECK_PROGRAM_LOAD]->id) || !printed->names_cause)
            continue;
        for (size_t j = 0; j < parts.count && j < 2; j++)
            if (!strchr("0123456789[", parts.items[j][0]))
                return program_identify(
                    arena,
                    &(struct command_line){strings_of(arena, parts.items + j, 1), step->env});
    }
    return NULL;
}

struct inspection *inspect_output(struct arena *arena, struct request request,
                                  const struct scan *scan)
{
    request.moment = MOMENT_AFTER_OUTPUT;
    request.printed = printed_causes(scan);
    if (request.printed->count == 0)
        return NULL;
    /* Saved output may be from any machine. */
    request.program = request.step->node_name
                          ? program_named_by_loader(arena, request.step, request.printed)
                          : NULL;
    return inspect(arena, &request);
}
