#include "program/mpi.h"
#include "program/program.h"
#include "program/runtime.h"
#include "rules/check.h"

/* The stale variables that the job sets. */
struct stale_settings {
    struct strings names;
    struct strings settings;
    struct strings advice;
};

static void add_row(struct arena *arena, const struct program *program,
                    const struct stale_variables *row, struct stale_settings *stale)
{
    const struct strings names =
        strings_split(arena, row->ignored_by(program) ? row->names : NULL, " ");

    for (size_t i = 0; i < names.count; i++) {
        const char *value = program_variable(program, names.items[i]);
        if (!value)
            continue;
        strings_add(arena, &stale->names, names.items[i]);
        strings_add(arena, &stale->settings, text_format(arena, "%s=%s", names.items[i], value));
        if (!strings_has(stale->advice, row->advice))
            strings_add(arena, &stale->advice, row->advice);
    }
}

static void add_runtime(struct arena *arena, const struct program *program,
                        const struct runtime *runtime, struct stale_settings *stale)
{
    for (const struct stale_variables *row = runtime->stale_variables; row && row->names; row++)
        add_row(arena, program, row, stale);
}

static void check_stale_variable(const struct facts *facts, struct findings *out)
{
    struct arena *arena = out->arena;
    const struct program *program = facts->program;
    struct stale_settings stale = {0};

    if (program_starts_mpi(program))
        add_runtime(arena, program, program->mpi->runtime, &stale);
    for (const struct runtime *const *runtime = runtimes; *runtime; runtime++)
        if (!runtime_is_mpi(*runtime))
            add_runtime(arena, program, *runtime, &stale);
    if (stale.names.count == 0)
        return;

    struct finding *finding = finding_add(out, ACTION_WARN, "%s ignores %s", program_name(program),
                                          strings_join(arena, stale.settings, ", "));
    finding->found = program_runtime(arena, program);
    finding->result = result_would(out, "the program", "run with the defaults instead");
    finding_cure(out, finding,
                 say(out, "unset %s, and %s", strings_join(arena, stale.names, " "),
                     strings_join(arena, stale.advice, ", and ")));
}

const struct check stale_variable_check = {
    .id = "stale-variable",
    .run = check_stale_variable,
    .summary = "The job sets a variable that this version of the library ignores.",
    .when = "The job has a setting that was meant for another version of its MPI or GASNet, so the "
            "program runs with the defaults instead. Intel MPI 2019 and later ignore the settings "
            "for DAPL and the other old fabrics, such as I_MPI_DAPL_PROVIDER. Later releases of "
            "MVAPICH ignore the CPU binding variables of earlier ones, such as MV2_CPU_MAPPING. "
            "GASNET_PSM_SPAWNER is reported if it names another spawner (way of starting the "
            "ranks) than the one that GASNet will use.",
    .action = "It warns, and changes nothing.",
    .cure = "Unset the variable, and use the replacement that the message names.",
    .evidence = "This was tested with real Intel MPI 2021, MVAPICH 4.1 and GASNet 1.30.",
};
