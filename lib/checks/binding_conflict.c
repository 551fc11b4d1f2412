#include <stdlib.h>

#include "checks/check.h"
#include "command/wrapper.h"

static const char *const mvapich2_binding_variables[] = {
    "MV2_CPU_BINDING_LEVEL", "MV2_CPU_BINDING_POLICY", "MV2_CPU_MAPPING"};

static struct strings binding_variables_set(const struct facts *facts, const struct findings *out)
{
    struct strings names = {0};

    for (size_t i = 0; i < COUNT_OF(mvapich2_binding_variables); i++)
        if (env_value(facts->program->env, mvapich2_binding_variables[i]))
            strings_add(out->arena, &names, mvapich2_binding_variables[i]);
    return names;
}

static void check_unused_binding(const struct facts *facts, struct findings *out,
                                 const char *affinity)
{
    const struct strings names = binding_variables_set(facts, out);

    if (names.count == 0)
        return;

    struct finding *finding = finding_add(
        out, ACTION_WARN, "%s does nothing with MV2_ENABLE_AFFINITY=%s", names.items[0], affinity);
    finding->found = say(out, "%s with %s=%s", facts->program->mpi.name, names.items[0],
                         env_get(facts->program->env, names.items[0]));
    finding->result = "the ranks would be placed by srun's --cpu-bind alone";
    finding->cure = say(out, "unset %s", strings_join(out->arena, names, " "));
}

static const char *double_binding_cure(const struct facts *facts, const struct findings *out)
{
    if (binding_variables_set(facts, out).count > 0)
        return "use --cpu-bind=none";
    /* By default MVAPICH2 pins a rank to one core, and all of its threads with it. */
    return facts->program->openmp ? "export MV2_ENABLE_AFFINITY=0"
                                  : "export MV2_ENABLE_AFFINITY=0; or use --cpu-bind=none";
}

static void check_mvapich2(const struct facts *facts, struct findings *out)
{
    const char *affinity = env_value(facts->program->env, "MV2_ENABLE_AFFINITY");
    const char *binding = env_value(facts->program->env, "SLURM_CPU_BIND_TYPE");

    if (affinity && strtol(affinity, NULL, 10) == 0) {
        check_unused_binding(facts, out, affinity);
    } else if (binding && !text_is(binding, "none") && facts->step->local_tasks > 1) {
        struct finding *finding =
            finding_add(out, ACTION_WARN, "both Slurm and MVAPICH2 would pin the ranks");
        finding->found = say(out, "Slurm binds (%s), and MV2_ENABLE_AFFINITY is %s", binding,
                             affinity ? affinity : "on by default");
        finding->result = "ranks may pile up on the same cores";
        finding->cure = double_binding_cure(facts, out);
    }
}

/* With OMP_DYNAMIC, the runtime starts no more threads than it has CPUs. */
static bool threads_are_capped(const struct facts *facts)
{
    const struct strings env = facts->program->env;

    return text_is_folded(env_get(env, "OMP_DYNAMIC"), "true") ||
           number_or(env_get(env, "OMP_THREAD_LIMIT"), UNLIMITED) <= facts->step->cpus;
}

static void check_threads(const struct facts *facts, struct findings *out)
{
    const char *value = env_value(facts->program->env, "OMP_NUM_THREADS");
    const uint32_t cpus = facts->step->cpus;
    const char *outermost = value;
    uint64_t threads = 0;

    if (!value || !number_take(&outermost, &threads) || cpus == 0 || threads <= cpus ||
        threads_are_capped(facts) || wrapper_binds(facts->program))
        return;

    struct finding *finding =
        finding_add(out, ACTION_WARN, "%s would run %" PRIu64 " threads on %" PRIu32 " CPU%s",
                    facts->program->name, threads, cpus, text_plural(cpus));
    finding->found = say(out,
                         "OMP_NUM_THREADS=%s; some Slurm releases from 22.05 on do not pass "
                         "sbatch's --cpus-per-task to srun",
                         value);
    finding->result = "the threads would take turns, and the program run many times slower";
    finding->cure =
        say(out, "give srun --cpus-per-task=%" PRIu64 "; or export OMP_NUM_THREADS=%" PRIu32,
            threads, cpus);
}

static void check_binding_conflict(const struct facts *facts, struct findings *out)
{
    if (facts->program->mpi.family == MPI_MVAPICH2 && program_starts_mpi(facts->program))
        check_mvapich2(facts, out);
    if (facts->program->openmp)
        check_threads(facts, out);
}

const struct check binding_conflict_check = {
    .id = "binding-conflict",
    .run = check_binding_conflict,
    .summary = "Pinning or thread settings work against each other.",
    .when = "MVAPICH2's affinity is on while Slurm binds too, or off while its binding variables "
            "are set; or an OpenMP program has more threads than its task has CPUs, and "
            "no wrapper binds it anew.",
    .action = "Warns.",
    .cure = "Let one of them bind, and give srun --cpus-per-task.",
    .evidence = "A real OpenMP program. A stand-in for MVAPICH2.",
};
