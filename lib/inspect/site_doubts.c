#include "inspect/site_doubts.h"

#include <string.h>

#include "command/command.h"
#include "program/mpi.h"
#include "program/parameters.h"
#include "program/program.h"
#include "program/runtime.h"
#include "program/transport.h"
#include "rules/run.h"
#include "rules/site.h"

/* A variable that chooses the MPI's PMI library counts among the program's libraries. */
static bool chooses_library(const struct program *program, const char *name)
{
    const struct runtime *mpi = program->mpi->runtime;

    return mpi && mpi->pmi_library_variable &&
           (text_is(name, mpi->pmi_library_variable) || text_is(name, mpi->pmi_protocol_variable));
}

/* A prolog can change neither a file of settings nor what env sets in the command. */
static bool prolog_may_tune(struct arena *arena, const struct program *program, const char *entry)
{
    const char *name = text_slice(arena, entry, strcspn(entry, "="));

    return runtime_is_tuning_variable(arena, name) && !chooses_library(program, name) &&
           !command_overrides(program->command, name) && strings_has(program_env(program), entry);
}

static struct strings without_tuning(struct arena *arena, const struct program *program,
                                     struct strings entries)
{
    struct strings kept = {0};

    for (size_t i = 0; i < entries.count; i++)
        if (!prolog_may_tune(arena, program, entries.items[i]))
            strings_add(arena, &kept, entries.items[i]);
    return kept;
}

static struct findings check_without_tuning(struct arena *arena, const struct facts *facts)
{
    const struct program *tuned = facts->program;
    struct program *program =
        program_with_env(arena, tuned, without_tuning(arena, tuned, program_env(tuned)));
    struct parameters parameters = {without_tuning(arena, tuned, tuned->parameters->entries),
                                    tuned->parameters->unsure};
    struct findings findings = {.arena = arena};
    struct facts untuned = *facts;

    program->parameters = &parameters;
    untuned.program = program;
    untuned.transport = transport_choose(arena, program, facts->node);
    checks_run(&untuned, &findings);
    return findings;
}

static bool refuses(const struct findings *findings, enum check_id id)
{
    for (size_t i = 0; i < findings->count; i++)
        if (findings->items[i]->id == id && findings->items[i]->proposed == ACTION_REFUSE)
            return true;
    return false;
}

static void doubt_refusal_on_tuning(const struct facts *facts, struct findings *findings,
                                    struct finding *finding)
{
    const char *later = site_may_change_variables(facts, findings);

    if (!later)
        return;

    const struct findings untuned = check_without_tuning(findings->arena, facts);
    if (!refuses(&untuned, finding->id))
        finding_doubt(finding,
                      say(findings, "%s, and may change the variables that it rests on", later));
}

/* The launch may well work, so not even a warning is due until the program has been seen. */
static void doubt_files(const struct facts *facts, struct findings *findings,
                        struct finding *finding)
{
    const char *doubt = site_may_change_command(facts, findings);

    finding_doubt(finding, doubt);
    if (doubt && finding->speaks != SPEAKS_NEVER)
        finding->speaks = SPEAKS_ON_EVIDENCE;
}

void site_doubts_add(const struct facts *facts, struct findings *findings)
{
    for (size_t i = 0; i < findings->count && facts->moment == MOMENT_BEFORE_LAUNCH; i++) {
        struct finding *finding = findings->items[i];
        /* Raising a limit is right for any program. */
        if (!finding->raises_soft_memlock && !finding->raises_hard_memlock)
            doubt_files(facts, findings, finding);
        if (finding->proposed == ACTION_REFUSE)
            doubt_refusal_on_tuning(facts, findings, finding);
    }
}
