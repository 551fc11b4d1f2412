#include "printed/catalogue.h"

#include "program/runtime.h"

static void add_text(struct arena *arena, struct catalogue *catalogue,
                     const struct runtime *runtime, const struct failure_text *text)
{
    for (size_t i = 0; i < MAX_PHRASES && text->phrases[i]; i++) {
        const size_t row = catalogue->count++;
        catalogue->texts =
            arena_grow(arena, (void *)catalogue->texts, row, sizeof(struct failure_text *));
        catalogue->runtimes =
            arena_grow(arena, (void *)catalogue->runtimes, row, sizeof(struct runtime *));
        catalogue->texts[row] = text;
        catalogue->runtimes[row] = runtime;
        strings_add(arena, &catalogue->phrases, text->phrases[i]);
    }
}

const struct catalogue *catalogue_new(struct arena *arena)
{
    struct catalogue *catalogue = arena_alloc(arena, sizeof *catalogue);

    for (const struct runtime *const *runtime = runtimes; *runtime; runtime++)
        for (const struct failure_text *text = (*runtime)->failures; text && text->phrases[0];
             text++)
            add_text(arena, catalogue, *runtime, text);
    catalogue->set = mark_set_new(arena, catalogue->phrases);
    return catalogue;
}
