#include <stdlib.h>

#include "checks/check.h"

static const char *const mvapich2_binding_variables[] = {
    "MV2_CPU_BINDING_LEVEL", "MV2_CPU_BINDING_POLICY", "MV2_CPU_MAPPING"};

static void check_mvapich2(const struct facts *facts, struct findings *out)
{
    const struct strings env = facts->program->env;
    const char *affinity = env_value(env, "MV2_ENABLE_AFFINITY");
    const char *binding = env_value(env, "SLURM_CPU_BIND_TYPE");

    if (affinity && strtol(affinity, NULL, 10) == 0) {
        for (size_t i = 0; i < COUNT_OF(mvapich2_binding_variables); i++) {
            const char *name = mvapich2_binding_variables[i];
            if (!env_value(env, name))
                continue;
            struct finding *finding = finding_add(
                out, ACTION_WARN, "%s does nothing with MV2_ENABLE_AFFINITY=%s", name, affinity);
            finding->found =
                say(out, "%s with %s=%s", facts->program->mpi.name, name, env_get(env, name));
            finding->result = "the ranks would be placed by Slurm alone";
            finding->cure = say(out, "unset %s and use srun's --cpu-bind", name);
            return;
        }
    } else if (binding && !text_is(binding, "none") && facts->step->local_tasks > 1) {
        struct finding *finding =
            finding_add(out, ACTION_WARN, "both Slurm and MVAPICH2 would pin the ranks");
        finding->found = say(out, "Slurm binds (%s), and MV2_ENABLE_AFFINITY is %s", binding,
                             affinity ? affinity : "on by default");
        finding->result = "ranks may pile up on the same cores";
        finding->cure = "export MV2_ENABLE_AFFINITY=0; or use --cpu-bind=none";
    }
}

static void check_threads(const struct facts *facts, struct findings *out)
{
    const char *value = env_value(facts->program->env, "OMP_NUM_THREADS");
    const uint32_t cpus = facts->step->cpus;
    const char *outermost = value;
    uint64_t threads = 0;

    if (!value || !number_take(&outermost, &threads) || cpus == 0 || threads <= cpus)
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
        say(out, "give srun --cpus-per-task=%" PRIu64 ", or lower OMP_NUM_THREADS", threads);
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
            "are set; or an OpenMP program has more threads than its task has CPUs.",
    .action = "Warns.",
    .cure = "Let one of them bind, and give srun --cpus-per-task.",
    .evidence = "A real OpenMP program. A stand-in for MVAPICH2.",
};
