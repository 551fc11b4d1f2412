#include "watch/warnings.h"

#include "output/message.h"

static const char *copy_of(struct arena *arena, const char *string)
{
    return string ? text_copy(arena, string) : NULL;
}

void warnings_add(struct warnings *list, const struct warning *warning)
{
    struct arena *arena = list->arena;
    struct warning copy = *warning;
    struct finding *finding = &copy.finding;
    const char **const texts[] = {&finding->doubt, &finding->title, &finding->found,
                                  &finding->result};

    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *texts[i] = copy_of(arena, *texts[i]);
    finding->cures = arena_array(arena, finding->cure_count, sizeof *finding->cures);
    for (size_t i = 0; i < finding->cure_count; i++)
        finding->cures[i] = (struct cure){copy_of(arena, warning->finding.cures[i].condition),
                                          copy_of(arena, warning->finding.cures[i].text)};
    finding->edits = arena_array(arena, finding->edit_count, sizeof *finding->edits);
    for (size_t i = 0; i < finding->edit_count; i++)
        finding->edits[i] = (struct edit){copy_of(arena, warning->finding.edits[i].name),
                                          copy_of(arena, warning->finding.edits[i].value)};
    list->items = arena_grow(arena, list->items, list->count, sizeof *list->items);
    list->items[list->count++] = copy;
}

bool warnings_have(const struct warnings *list, enum check_id id)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i].finding.id == id)
            return true;
    return false;
}

struct finding warning_as_finding(struct arena *arena, const struct warning *warning)
{
    struct finding finding = warning->finding;

    finding.result = evidence_text(arena, &finding, warning->evidence, warning->tasks);
    /* It is too late to fix or refuse, so no mode would have done more. */
    finding.proposed = ACTION_WARN;
    finding.action = warning->is_for_user ? ACTION_WARN : ACTION_OFF;
    return finding;
}

void warning_add_message(struct text *text, const struct policy *policy,
                         const struct warning *warning)
{
    const struct finding finding = warning_as_finding(text->arena, warning);

    if (warning->is_for_user && !warning->is_old)
        message_add(text, policy, NULL, &finding);
}
