#include "inspect/task_prolog.h"

#include <string.h>

static const char *const tuning_prefixes[] = {
    "UCX_",  "FI_",    "PSM2_", "PSM3_", "HFI_",    "I_MPI_", "OMPI_MCA_",
    "MPIR_", "MPICH_", "MV2_",  "MVP_",  "GASNET_", "NCCL_",
};

/* A prolog cannot change what env sets in the command. I_MPI_PMI_LIBRARY chooses a library. */
static bool prolog_may_tune(struct arena *arena, const struct program *program, const char *entry)
{
    const char *name = text_slice(arena, entry, strcspn(entry, "="));

    if (strings_has(program->overridden, name) || text_starts(name, "I_MPI_PMI"))
        return false;
    for (size_t i = 0; i < COUNT_OF(tuning_prefixes); i++)
        if (text_starts(name, tuning_prefixes[i]))
            return strings_has(program->env, entry);
    return false;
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
    struct findings findings = {.arena = arena};
    struct program program = *facts->program;
    struct facts untuned = *facts;

    program.env = without_tuning(arena, facts->program, program.env);
    program.parameters = without_tuning(arena, facts->program, program.parameters);
    untuned.program = &program;
    untuned.transport = transport_choose(arena, &program, facts->node);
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

void task_prolog_doubt_refusals(const struct facts *facts, struct findings *findings)
{
    for (size_t i = 0; i < findings->count; i++) {
        struct finding *finding = findings->items[i];
        if (finding->proposed != ACTION_REFUSE)
            continue;
        findings->wants |= WANT_CLUSTER;
        if (!facts->cluster || !facts->cluster->task_prolog)
            return;

        const struct findings untuned = check_without_tuning(findings->arena, facts);
        if (!refuses(&untuned, finding->id))
            finding_doubt(finding,
                          "the site's TaskProlog runs after this check, and may change the "
                          "variables that it rests on");
    }
}
