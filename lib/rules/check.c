#include "rules/check.h"

#include "base/env.h"
#include "program/program.h"
#include "program/transport.h"
#include "slurm/step.h"

#define CHECK_DESCRIPTOR(NAME, name) &name##_check,
const struct check *const checks[CHECK_COUNT] = {FOR_EACH_CHECK(CHECK_DESCRIPTOR)};

struct finding *finding_add(struct findings *out, enum action proposed, const char *title, ...)
{
    struct finding *finding = arena_alloc(out->arena, sizeof *finding);
    va_list arguments;

    va_start(arguments, title);
    finding->title = text_vformat(out->arena, title, arguments);
    va_end(arguments);
    finding->id = out->current;
    finding->proposed = proposed;
    finding->scope = checks[out->current]->scope;
    finding->speaks = checks[out->current]->speaks;
    finding->symptom = checks[out->current]->symptom;
    if (finding->symptom == SYMPTOM_AFTER_START && proposed > ACTION_WARN)
        finding->symptom = SYMPTOM_FAULTY_START;
    out->items = arena_grow(out->arena, out->items, out->count, sizeof(struct finding *));
    out->items[out->count++] = finding;
    return finding;
}

void finding_edit(struct findings *out, struct finding *finding, const char *name,
                  const char *value)
{
    finding->edits =
        arena_grow(out->arena, finding->edits, finding->edit_count, sizeof *finding->edits);
    finding->edits[finding->edit_count++] = (struct edit){name, value};
}

void finding_edit_to_rank(struct findings *out, struct finding *finding, const char *name)
{
    finding_edit(out, finding, name, "0");
    finding->edits[finding->edit_count - 1].is_rank = true;
}

void finding_cure_if(const struct findings *out, struct finding *finding, const char *condition,
                     const char *text)
{
    finding->cures =
        arena_grow(out->arena, finding->cures, finding->cure_count, sizeof *finding->cures);
    finding->cures[finding->cure_count++] = (struct cure){condition, text};
}

void finding_cure(const struct findings *out, struct finding *finding, const char *text)
{
    finding_cure_if(out, finding, NULL, text);
}

void finding_doubt(struct finding *finding, const char *doubt)
{
    if (!doubt)
        return;
    if (!finding->doubt)
        finding->doubt = doubt;
    finding->proposed = ACTION_WARN;
}

struct result result_would(const struct findings *out, const char *subject, const char *predicate)
{
    return (struct result){{
        [TENSE_BEFORE] = say(out, "%s would %s", subject, predicate),
        [TENSE_RUNNING] = say(out, "MPI has started, and %s may %s", subject, predicate),
        [TENSE_FAILED] = "the program failed while MPI was starting, or just after",
    }};
}

struct result result_is(const struct findings *out, const char *clause)
{
    return (struct result){{[TENSE_BEFORE] = clause,
                            [TENSE_RUNNING] = say(out, "MPI has started, and %s", clause),
                            [TENSE_FAILED] = clause}};
}

const char *say(const struct findings *out, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    const char *text = text_vformat(out->arena, format, arguments);
    va_end(arguments);
    return text;
}

const char *facts_node_name(const struct facts *facts)
{
    return facts->step->node_name ? facts->step->node_name : "this node";
}

struct facts facts_with_variable(struct arena *arena, const struct facts *facts, const char *name,
                                 const char *value)
{
    struct facts changed = *facts;

    changed.program = program_with_env(arena, facts->program,
                                       env_with(arena, program_env(facts->program), name, value));
    changed.transport = transport_choose(arena, changed.program, facts->node);
    return changed;
}
