#include "checks/check.h"

static bool is_modern_intel(const struct program *program)
{
    return program_starts_mpi(program) && program->mpi.family == MPI_INTEL &&
           program->mpi.intel.modern == TRI_YES;
}

static bool names_dropped_fabric(const struct program *program)
{
    return is_modern_intel(program) &&
           text_among_folded(transport_intel_fabric(program), "dapl ofa tmi tcp");
}

static bool ignores_mv2(const struct program *program)
{
    return program_starts_mpi(program) && program->mpi.family == MPI_MVAPICH &&
           !program->mpi.marks[MARK_READS_MV2_AFFINITY];
}

static bool ignores_mvp_affinity(const struct program *program)
{
    return program_starts_mpi(program) && program->mpi.family == MPI_MVAPICH &&
           !program->mpi.marks[MARK_READS_MVP_AFFINITY];
}

static const struct {
    const char *names;
    bool (*ignored_by)(const struct program *);
    const char *instead;
} stale[] = {
    /* Intel MPI 2021 says so itself, at start-up. */
    {"I_MPI_FABRICS", names_dropped_fabric, "choose the network with FI_PROVIDER"},
    {"I_MPI_DAPL_UD I_MPI_DAPL_PROVIDER I_MPI_FALLBACK I_MPI_DEVICE", is_modern_intel,
     "choose the network with FI_PROVIDER"},
    /* MVAPICH 3 renamed them, and 4 has neither spelling. */
    {"MV2_ENABLE_AFFINITY MV2_CPU_BINDING_LEVEL MV2_CPU_BINDING_POLICY MV2_CPU_MAPPING",
     ignores_mv2, "bind with srun's --cpu-bind"},
    {"MVP_ENABLE_AFFINITY MVP_CPU_BINDING_LEVEL MVP_CPU_BINDING_POLICY MVP_CPU_MAPPING",
     ignores_mvp_affinity, "bind with srun's --cpu-bind"},
    /* Only the gasnetrun script reads it. */
    {"GASNET_PSM_SPAWNER", gasnet_ignores_psm_spawner,
     "choose the spawner with GASNET_SPAWN_CONTROL"},
};

static void check_stale_variable(const struct facts *facts, struct findings *out)
{
    struct arena *arena = out->arena;
    const struct program *program = facts->program;
    struct strings names = {0};
    struct strings settings = {0};
    struct strings advice = {0};

    for (size_t i = 0; i < COUNT_OF(stale); i++) {
        const struct strings row =
            strings_split(arena, stale[i].ignored_by(program) ? stale[i].names : NULL, " ");
        for (size_t j = 0; j < row.count; j++) {
            const char *value = env_value(program->env, row.items[j]);
            if (!value)
                continue;
            strings_add(arena, &names, row.items[j]);
            strings_add(arena, &settings, say(out, "%s=%s", row.items[j], value));
            if (!strings_has(advice, stale[i].instead))
                strings_add(arena, &advice, stale[i].instead);
        }
    }
    if (names.count == 0)
        return;

    struct finding *finding = finding_add(out, ACTION_WARN, "%s ignores %s", program->name,
                                          strings_join(arena, settings, ", "));
    finding->found = program_runtime(arena, program);
    finding->result = "it would run with its defaults instead";
    finding->cure = say(out, "unset %s, and %s", strings_join(arena, names, " "),
                        strings_join(arena, advice, ", and "));
}

const struct check stale_variable_check = {
    .id = "stale-variable",
    .run = check_stale_variable,
    .summary = "A variable is set that this runtime version ignores.",
    .when =
        "DAPL-era settings for Intel MPI 2019 or later, MVAPICH2's binding variables for a "
        "later MVAPICH, or a GASNET_PSM_SPAWNER that names another spawner than the one in use.",
    .action = "Warns.",
    .cure = "Unset it, and use the replacement that the message names.",
    .evidence = "Real Intel MPI 2021, MVAPICH 4.1 and GASNet 1.30.",
};
