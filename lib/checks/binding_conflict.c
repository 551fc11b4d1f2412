#include <stdlib.h>

#include "base/env.h"
#include "base/file.h"
#include "base/number.h"
#include "command/command.h"
#include "command/wrapper.h"
#include "node/node.h"
#include "program/lasting.h"
#include "program/launcher.h"
#include "program/libraries.h"
#include "program/mpi.h"
#include "program/program.h"
#include "program/runtime.h"
#include "rules/cure.h"
#include "slurm/step.h"

static struct strings binding_variables_set(const struct facts *facts, const struct findings *out)
{
    const struct strings known =
        strings_split(out->arena, facts->program->mpi->runtime->binding_variables, " ");
    struct strings names = {0};

    for (size_t i = 0; i < known.count; i++)
        if (program_variable(facts->program, known.items[i]))
            strings_add(out->arena, &names, known.items[i]);
    return names;
}

static void check_unused_binding(const struct facts *facts, struct findings *out,
                                 const char *affinity)
{
    const struct strings names = binding_variables_set(facts, out);

    if (names.count == 0)
        return;

    struct finding *finding =
        finding_add(out, ACTION_WARN, "%s does nothing with %s=%s", names.items[0],
                    facts->program->mpi->runtime->affinity_variable, affinity);
    finding->found = say(out, "%s with %s=%s", facts->program->mpi->name, names.items[0],
                         env_get(program_env(facts->program), names.items[0]));
    finding->result = result_would(out, "the ranks", "be placed by srun's --cpu-bind alone");
    finding_cure(out, finding, say(out, "unset %s", strings_join(out->arena, names, " ")));
}

static void cure_double_binding(const struct facts *facts, const struct findings *out,
                                struct finding *finding)
{
    const bool user_binds_with_mpi = binding_variables_set(facts, out).count > 0;

    if (!user_binds_with_mpi)
        finding_cure(out, finding,
                     say(out, "export %s=0", facts->program->mpi->runtime->affinity_variable));
    /* By default the MPI pins a rank to one core, and all of its threads with it. */
    if (user_binds_with_mpi || !facts->program->libraries->openmp)
        finding_cure(out, finding, cure_srun_option(out, &facts->step->line, "--cpu-bind", "none"));
}

static void check_mpi_affinity(const struct facts *facts, struct findings *out)
{
    const struct runtime *mpi = facts->program->mpi->runtime;
    const char *affinity = program_variable(facts->program, mpi->affinity_variable);
    const char *binding = program_variable(facts->program, "SLURM_CPU_BIND_TYPE");

    if (affinity && strtol(affinity, NULL, 10) == 0) {
        check_unused_binding(facts, out, affinity);
    } else if (binding && !text_is(binding, "none") && facts->step->local_tasks > 1) {
        struct finding *finding =
            finding_add(out, ACTION_WARN, "both Slurm and %s would pin the ranks", mpi->name);
        finding->found = say(out, "Slurm binds (%s), and %s is %s", binding, mpi->affinity_variable,
                             affinity ? affinity : "on by default");
        finding->result = result_is(out, "ranks may pile up on the same cores");
        cure_double_binding(facts, out, finding);
    }
}

static const char *give_cpus(const struct facts *facts, const struct findings *out, uint64_t cpus)
{
    return cure_srun_option(out, &facts->step->line, "--cpus-per-task", say(out, "%" PRIu64, cpus));
}

/* With OMP_DYNAMIC, the runtime starts no more threads than it has CPUs. */
static bool threads_are_capped(const struct facts *facts)
{
    const struct strings env = program_env(facts->program);

    return text_is_folded(env_get(env, "OMP_DYNAMIC"), "true") ||
           number_or(env_get(env, "OMP_THREAD_LIMIT"), UNLIMITED) <= facts->step->cpus;
}

static struct finding *report_threads(const struct facts *facts, struct findings *out,
                                      const char *name, const char *value, uint32_t cpus)
{
    const char *outermost = value;
    uint64_t threads = 0;

    if (!value || !number_take(&outermost, &threads) || cpus == 0 || threads <= cpus)
        return NULL;

    struct finding *finding =
        finding_add(out, ACTION_WARN, "%s %s %" PRIu64 " threads on %" PRIu32 " CPU%s", name,
                    facts->lasting ? "runs" : "would run", threads, cpus, text_plural(cpus));
    finding->found = say(out,
                         "OMP_NUM_THREADS=%s; some Slurm releases from 22.05 on do not pass "
                         "sbatch's --cpus-per-task to srun",
                         value);
    finding->result =
        result_would(out, "the program", "run many times slower, as its threads take turns");
    finding_cure(out, finding, give_cpus(facts, out, threads));
    finding_cure(out, finding, say(out, "export OMP_NUM_THREADS=%" PRIu32, cpus));
    return finding;
}

/* A library such as BLAS may never start its threads, so that is left for the watcher to see. */
static void check_threads(const struct facts *facts, struct findings *out)
{
    const struct program *program = facts->program;

    if (threads_are_capped(facts) || wrapper_binds(program->command) ||
        (program->is_running && !program->libraries->openmp))
        return;

    struct finding *finding =
        report_threads(facts, out, program_name(program),
                       program_variable(program, "OMP_NUM_THREADS"), facts->step->cpus);
    if (finding && !program->libraries->openmp) {
        finding->speaks = SPEAKS_ON_EVIDENCE;
        finding_doubt(finding, "only a library of it uses OpenMP, and may start no threads");
    }
}

static void report_lasting_conflict(const struct facts *facts, struct findings *out)
{
    const struct lasting *lasting = facts->lasting;
    struct finding *finding = NULL;

    if (lasting->kind == LASTING_CROWDED_THREADS) {
        finding = report_threads(facts, out, lasting->executable, lasting->threads, lasting->cpus);
    } else if (lasting->kind == LASTING_SHARED_CORE) {
        finding = finding_add(out, ACTION_WARN,
                              "two mpiruns have both bound a rank to CPU %" PRIu32, lasting->cpu);
        finding->found = say(out, "each binds its first rank to the job's first core on %s",
                             facts_node_name(facts));
        finding_cure(out, finding, say(out, "give each mpirun %s", lasting->unbind_option));
    }
    if (finding)
        finding->result = result_is(out, "they take turns, and so run at half speed or less");
}

/* mpirun has run this srun itself, for a daemon that should have all of the node's share. */
static bool is_daemon_step(const struct step *step)
{
    return step->argv.count > 0 && launcher_is_daemon(path_base(step->argv.items[0]));
}

static bool chose_more_ranks_than_cpus(const struct facts *facts)
{
    const struct step *step = facts->step;
    const struct launcher *launcher = facts->launcher;
    const uint32_t asked = number32_or(env_get(step->env, "SLURM_CPUS_PER_TASK"), 1);

    if (is_daemon_step(step))
        return number32_or(env_get(step->env, "SLURM_CPUS_ON_NODE"), 0) < launcher->local_ranks;
    return step->is_batch || (asked > 1 && launcher->cpus >= asked);
}

static void check_confined_launcher(const struct facts *facts, struct findings *out)
{
    const struct launcher *launcher = facts->launcher;
    const uint32_t cpus = launcher->cpus;

    if (cpus == 0 || cpus >= launcher->local_ranks || chose_more_ranks_than_cpus(facts))
        return;
    /* No option of srun helps ranks that outnumber the whole node's cores. */
    out->wants |= WANT_TOPOLOGY;
    if (facts->node->cores < launcher->local_ranks)
        return;

    struct finding *finding =
        finding_add(out, ACTION_WARN, "%" PRIu32 " ranks of %s share %" PRIu32 " CPU%s",
                    launcher->local_ranks, program_name(facts->program), cpus, text_plural(cpus));
    finding->found =
        say(out, "%s runs on %s as one task of srun, and its ranks inherit that task's CPUs",
            path_base(launcher->path), facts_node_name(facts));
    finding->result =
        result_would(out, "the program", "run many times slower, as its ranks take turns");
    if (is_daemon_step(facts->step)) {
        finding_cure(out, finding, "export SLURM_CPU_BIND=none");
    } else {
        finding_cure(out, finding, give_cpus(facts, out, launcher->local_ranks));
        finding_cure(out, finding, "give srun the program itself, without mpirun");
    }
    finding->symptom = SYMPTOM_SHARED_CPUS;
}

static void check_binding_conflict(const struct facts *facts, struct findings *out)
{
    if (program_starts_mpi(facts->program) && facts->program->mpi->runtime->affinity_variable)
        check_mpi_affinity(facts, out);
    if (facts->program->libraries->openmp || facts->program->libraries->links_openmp)
        check_threads(facts, out);
    if (facts->launcher)
        check_confined_launcher(facts, out);
}

const struct check binding_conflict_check = {
    .id = "binding-conflict",
    .run = check_binding_conflict,
    .when_lasting = report_lasting_conflict,
    .summary = "Settings for CPU binding or threads work against each other.",
    .when = "There are four cases. In the first, MVAPICH2 binds its ranks to CPUs, as it does by "
            "default, while Slurm binds them too. Or MVAPICH2's binding is turned off, so that the "
            "binding variables that you set for it do nothing.\n"
            "In the second, OMP_NUM_THREADS gives an OpenMP program more threads than its task has "
            "CPUs, and no wrapper such as taskset binds it anew. If only a library uses OpenMP, "
            "hpccheck reports this once it has seen the threads take turns.\n"
            "In the third, mpirun or its daemon runs as one task of srun, and the ranks that it "
            "starts inherit that task's CPUs. hpccheck reports this once it has seen the ranks "
            "share fewer CPUs than there are ranks.\n"
            "In the fourth, two mpiruns of Open MPI run at once in one job, and each has bound a "
            "rank to the same core.",
    .action = "It warns, and changes nothing.",
    .cure = "Let either Slurm or MVAPICH2 bind the ranks, but not both. To leave it to Slurm, "
            "export MV2_ENABLE_AFFINITY=0 and unset MVAPICH2's binding variables. To leave it to "
            "MVAPICH2, give srun --cpu-bind=none.\n"
            "For OpenMP, give srun a --cpus-per-task as large as the number of threads, or lower "
            "OMP_NUM_THREADS.\n"
            "If srun starts mpirun, give srun a --cpus-per-task as large as the number of ranks, "
            "or give it the program itself. If mpirun starts its daemon through srun, export "
            "SLURM_CPU_BIND=none. Give mpiruns that run side by side --bind-to none.",
    .evidence = "This was tested with a real OpenMP program, with real MPICH and Open MPI, and "
                "with a stand-in for MVAPICH2.",
};
