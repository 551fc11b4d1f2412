#include "base/env.h"
#include "base/number.h"
#include "command/command.h"
#include "program/mpi.h"
#include "program/program.h"
#include "program/runtime.h"
#include "program/transport.h"
#include "rules/cure.h"
#include "rules/farm.h"
#include "rules/pmi_fit.h"
#include "rules/psm2.h"
#include "runtime/gasnet.h"
#include "slurm/cluster.h"
#include "slurm/step.h"

static struct finding *refuse(const struct facts *facts, struct findings *out, const char *what)
{
    struct finding *finding = finding_add(out, ACTION_REFUSE, "%s cannot start this way: %s",
                                          program_name(facts->program), what);

    finding->found = program_runtime(out->arena, facts->program);
    finding_doubt(finding, facts->program->gasnet->doubt);
    return finding;
}

static bool fits_step(const struct facts *facts, const struct pmi_client *client)
{
    return client->fits & PMI_BIT(facts->step->pmi);
}

static bool asked_for_none(const struct facts *facts)
{
    return step_asked_for_none(facts->step) == TRI_YES;
}

/* For tasks that would each start a GASNet job of their own. If the program uses MPI itself, they
 * are still one MPI job. */
static void check_separate_jobs(const struct facts *facts, struct findings *out, const char *what,
                                const char *cure)
{
    const uint32_t tasks = facts->step->tasks;

    if (tasks < 2 || asked_for_none(facts) || gasnet_shares_mpi(facts->program) != TRI_NO)
        return;

    struct finding *finding = refuse(facts, out, what);
    finding->result =
        result_would(out, say(out, "each of the %" PRIu32 " tasks", tasks), "be a job of its own");
    finding_cure(out, finding, cure);
    farm_ask_unless_chosen(facts, out, finding, farm_choose_none(facts, out), false);
}

static void check_fork(const struct facts *facts, struct findings *out)
{
    const struct step *step = facts->step;

    check_separate_jobs(
        facts, out, "the smp conduit forks its own ranks",
        say(out, "launch one task with GASNET_PSHM_NODES=%" PRIu32 " and %s-n1 -c%" PRIu32,
            step->tasks, step->nodes > 1 ? "-N1 " : "", step->tasks));
}

/* The master takes the number of ranks as its first argument, which the user may have given. */
static const char *master_cure(const struct facts *facts, struct findings *out)
{
    const struct program *program = facts->program;
    const uint32_t tasks = facts->step->tasks;
    const uint32_t given =
        program->command->argv.count > 1 ? number32_or(program->command->argv.items[1], 0) : 0;
    const bool lacks_count = given == 0 || (tasks > 1 && given != tasks);

    return cure_both(out,
                     lacks_count
                         ? say(out, "put `%" PRIu32 "` just after %s", tasks, program_name(program))
                         : NULL,
                     "replace srun and its options with `env GASNET_SPAWNFN=C "
                     "GASNET_CSPAWN_CMD='srun -n %N %C'`, in a batch script or under salloc");
}

/* Completes a finding about tasks that would abort, whose cures make them one job. `as_farm` lets
 * each start alone under --mpi=none; it is NULL if nothing does. */
static void offer_separate_runs(const struct facts *facts, struct findings *out,
                                struct finding *finding, const char *as_farm)
{
    if (as_farm && asked_for_none(facts)) {
        finding->cure_count = 0;
        finding_cure(out, finding, as_farm);
        return;
    }
    farm_ask_unless_chosen(facts, out, finding,
                           as_farm ? cure_both(out, as_farm, farm_choose_none(facts, out))
                                   : "start each in that way, with one task",
                           true);
}

static void check_master(const struct facts *facts, struct findings *out)
{
    const char *const what = "the udp conduit must spawn its own ranks";

    if (gasnet_master_can_spawn(facts->program)) {
        check_separate_jobs(facts, out, what, master_cure(facts, out));
        return;
    }

    struct finding *finding = refuse(facts, out, what);
    finding->result = result_would(out, "each task", "act as the master, and fail");
    finding_cure(out, finding, master_cure(facts, out));
    offer_separate_runs(
        facts, out, finding,
        "export GASNET_SPAWNFN=L, and give each task its number of ranks as its first argument");
}

/* The exports, together with a type that the client speaks, if we know one. */
static void launch_with(const struct facts *facts, struct findings *out, struct finding *finding,
                        const char *exports, const struct pmi_client *client)
{
    if (client->fits)
        pmi_add_cures(facts, out, finding, client->fits, exports);
    else
        finding_cure(out, finding, exports);
}

static const char *export_spawner(const struct facts *facts, const struct findings *out,
                                  enum gasnet_spawner spawner)
{
    return say(out, "export %s=%s", gasnet_spawner_variable(facts->program->gasnet),
               gasnet_spawner_name(spawner));
}

/* A program that uses MPI itself needs the PMI type of its MPI, and the server for it. */
static bool can_use_pmi_spawner(const struct program *program)
{
    return program->gasnet->spawners[SPAWNER_PMI] &&
           (!program->gasnet->spawners[SPAWNER_MPI] || gasnet_shares_mpi(program) == TRI_NO);
}

/* Not if the program cannot use it, or if Slurm lacks its type and MPI may do. */
static bool should_use_pmi_spawner(const struct facts *facts, struct findings *out)
{
    const struct gasnet *gasnet = facts->program->gasnet;

    out->wants |= WANT_CLUSTER;
    return can_use_pmi_spawner(facts->program) &&
           (!gasnet->spawners[SPAWNER_MPI] || !facts->cluster ||
            cluster_type_for(facts->cluster, gasnet->client.fits));
}

static void launch_with_pmi_spawner(const struct facts *facts, struct findings *out,
                                    struct finding *finding)
{
    launch_with(facts, out, finding, export_spawner(facts, out, SPAWNER_PMI),
                &facts->program->gasnet->client);
}

static void check_endpoint_clash(const struct facts *facts, struct findings *out)
{
    const struct pmi_client *mpi = &facts->program->mpi->client;

    if (!psm2_gasnet_clashes(facts))
        return;

    const char *leave_psm2 = say(out, "export %s", psm2_escape_text(facts, out));
    struct finding *finding = refuse(facts, out,
                                     say(out, "its MPI spawner gives the only PSM2 endpoint to %s",
                                         facts->program->mpi->runtime->name));
    finding->result = result_would(
        out, "GASNet",
        "fail to open its own endpoint (\"Exceeded supported amount of endpoints\", or "
        "\"fi_endpoint for rdma failed\"); with PSM2_MULTI_EP=1, a job on one node hangs");
    finding_doubt(finding, psm2_doubt(facts));

    /* If the type does not fit the MPI either, the cure names the type that does. */
    if ((!mpi->fits || fits_step(facts, mpi)) && should_use_pmi_spawner(facts, out))
        launch_with_pmi_spawner(facts, out, finding);
    else
        launch_with(facts, out, finding, leave_psm2, mpi);
    offer_separate_runs(facts, out, finding, leave_psm2);
}

/* The facts as they would be if the MPI spawner were chosen. */
static struct facts with_mpi_spawner(const struct facts *facts, struct arena *arena)
{
    return facts_with_variable(arena, facts, gasnet_spawner_variable(facts->program->gasnet),
                               gasnet_spawner_name(SPAWNER_MPI));
}

/* A compiled-in spawner that is known to work in this step, or SPAWNER_KINDS. */
static enum gasnet_spawner working_spawner(const struct facts *facts, struct arena *arena)
{
    const struct program *program = facts->program;
    const struct facts trial = with_mpi_spawner(facts, arena);
    const bool two_endpoints = trial.transport->psm2 != USE_NO && psm2_has_own_user(&trial);

    if (can_use_pmi_spawner(program) && fits_step(facts, &program->gasnet->client))
        return SPAWNER_PMI;
    if (program->gasnet->spawners[SPAWNER_MPI] && fits_step(facts, &program->mpi->client) &&
        !two_endpoints)
        return SPAWNER_MPI;
    return SPAWNER_KINDS;
}

/* NULL if it is not compiled in. */
static const char *mpi_spawner_exports(const struct facts *facts, const struct findings *out)
{
    const struct facts trial = with_mpi_spawner(facts, out->arena);

    if (!facts->program->gasnet->spawners[SPAWNER_MPI])
        return NULL;
    return say(out, "%s%s", export_spawner(facts, out, SPAWNER_MPI),
               psm2_gasnet_clashes(&trial) ? say(out, " %s", psm2_escape_text(facts, out)) : "");
}

/* NULL if no spawner lets a task start alone. */
static const char *lone_spawner_exports(const struct facts *facts, const struct findings *out)
{
    return gasnet_has_spawner(facts->program->gasnet, SPAWNER_FORK)
               ? export_spawner(facts, out, SPAWNER_FORK)
               : mpi_spawner_exports(facts, out);
}

static void offer_other_spawners(const struct facts *facts, struct findings *out,
                                 struct finding *finding)
{
    const char *by_mpi = mpi_spawner_exports(facts, out);

    if (should_use_pmi_spawner(facts, out))
        launch_with_pmi_spawner(facts, out, finding);
    else if (by_mpi)
        launch_with(facts, out, finding, by_mpi, &facts->program->mpi->client);
    else
        finding_cure(out, finding,
                     "in an allocation, start it with its gasnetrun script instead of srun");
}

/* If a missing fact is all that stands in the way of a fix, the step must not be refused for it. */
static const char *why_no_fix_is_known(const struct facts *facts, enum gasnet_spawner working)
{
    const struct program *program = facts->program;

    if (working != SPAWNER_KINDS)
        return facts->step->origin == ORIGIN_UNKNOWN
                   ? "srun did not tell this node whether you chose the PMI type"
                   : NULL;
    if ((program->gasnet->spawners[SPAWNER_PMI] && !program->gasnet->client.fits) ||
        (program->gasnet->spawners[SPAWNER_MPI] && !program->mpi->client.fits))
        return "we cannot tell which of its spawners would work";
    return NULL;
}

static bool may_join_tasks(const struct facts *facts, struct findings *out)
{
    const enum intent intent = farm_intent(facts, out);

    return facts->step->tasks == 1 || intent == INTENT_ONE_JOB || intent == INTENT_PROBABLY_ONE_JOB;
}

static void replace_spawner(const struct facts *facts, struct findings *out, const char *variable)
{
    const enum gasnet_spawner working = working_spawner(facts, out->arena);
    struct finding *finding =
        refuse(facts, out,
               variable ? say(out, "%s=%s names no spawner that it can use under srun", variable,
                              env_get(program_env(facts->program), variable))
                        : "it has only the ssh spawner");

    finding->result = result_would(out, "gasnet_init()", "fail");
    if (variable && working != SPAWNER_KINDS && may_join_tasks(facts, out)) {
        finding->proposed = finding->doubt ? ACTION_WARN : ACTION_FIX;
        finding_edit(out, finding, variable, gasnet_spawner_name(working));
    } else {
        finding_doubt(finding, why_no_fix_is_known(facts, working));
        offer_other_spawners(facts, out, finding);
    }
    offer_separate_runs(facts, out, finding, lone_spawner_exports(facts, out));
}

/* Tasks that do not find each other are pmi-mismatch's concern, and may be on any nodes. */
static bool spans_nodes(const struct facts *facts, enum gasnet_spawner spawner)
{
    return facts->step->nodes > 1 &&
           (spawner != SPAWNER_MPI || fits_step(facts, &facts->program->mpi->client));
}

static void refuse_several_nodes(const struct facts *facts, struct findings *out)
{
    struct finding *finding = refuse(facts, out, "the smp conduit runs on one node");

    finding->result = result_would(out, "gasnet_init()", "fail");
    finding_cure(out, finding, cure_srun_option(out, &facts->step->line, "--nodes", "1"));
    finding_cure(out, finding, "rebuild it with a conduit for the network");
    offer_separate_runs(facts, out, finding, export_spawner(facts, out, SPAWNER_FORK));
}

static void check_spawner(const struct facts *facts, struct findings *out)
{
    const struct gasnet *gasnet = facts->program->gasnet;
    const char *variable = NULL;
    const enum gasnet_spawner spawner = gasnet_spawner_in_use(facts->program, &variable);
    const bool usable = spawner != SPAWNER_SSH && gasnet_has_spawner(gasnet, spawner);
    const bool spawners_known = gasnet->spawners[SPAWNER_MPI] || gasnet->spawners[SPAWNER_PMI] ||
                                gasnet->spawners[SPAWNER_SSH];

    if (usable && spawner == SPAWNER_FORK)
        check_fork(facts, out);
    else if (gasnet_startup(gasnet) == STARTUP_ONE_NODE && spans_nodes(facts, spawner))
        refuse_several_nodes(facts, out);
    else if (usable)
        check_endpoint_clash(facts, out);
    else if (spawners_known)
        replace_spawner(facts, out, variable);
}

static void check_gasnet_spawner(const struct facts *facts, struct findings *out)
{
    const enum gasnet_startup startup = gasnet_startup(facts->program->gasnet);

    if (startup == STARTUP_OTHER || gasnet_is_spawned(facts->program))
        return;
    if (startup == STARTUP_MASTER)
        check_master(facts, out);
    else
        check_spawner(facts, out);
}

const struct check gasnet_spawner_check = {
    .id = "gasnet-spawner",
    .run = check_gasnet_spawner,
    .summary = "This GASNet program cannot be started in this way.",
    .when = "GASNet is the communication library under UPC++, Chapel and others. A program is "
            "built for one conduit, which is GASNet's code for one kind of network, such as udp, "
            "smp (one node), ibv, psm or ofi. A spawner (ssh, mpi or pmi) is the way in which its "
            "ranks are started and find each other.\n"
            "The conduit is at fault if udp has not been told how to start its ranks, if several "
            "tasks would each start a udp or smp job of their own, or if an smp job spans nodes.\n"
            "The spawner is at fault if the chosen one is not compiled in, or is ssh, which cannot "
            "work under srun. It is also at fault if the mpi spawner would give Open MPI the "
            "process's only PSM2 endpoint (its connection to an Omni-Path network), which the psm "
            "or ofi conduit needs.",
    .action = "If a variable chooses a spawner that cannot work, and the program has another that "
              "works in this step, hpccheck selects that one, unless the tasks may be meant as "
              "separate runs. In the other cases it refuses the step, or warns if it cannot tell "
              "whether a spawner would work.\n"
              "Tasks that would each start a job of their own may be just what you want. They get "
              "only a warning if the command shows a sign of a task farm. They get no message if "
              "you chose --mpi=none yourself, or if the program also uses MPI itself.",
    .cure = "Follow the message, since the cure depends on the conduit. Usually it is to select "
            "the pmi spawner and give srun --mpi=pmi2.",
    .evidence = "The faults were seen with real GASNet 1.30 and GASNet-EX 2025.8, without an "
                "adapter. The rule was tested with stand-ins that have the same identifying "
                "strings and imported functions.",
};
