#include "checks/pmi_fit.h"
#include "checks/psm2.h"

static const char *const spawner_names[SPAWNER_KINDS] = {"mpi", "pmi", "ssh"};

static struct finding *refuse(const struct facts *facts, struct findings *out, const char *what)
{
    struct finding *finding =
        finding_add(out, ACTION_REFUSE, "%s cannot start this way: %s", facts->program->name, what);

    finding->found = program_runtime(out->arena, facts->program);
    return finding;
}

/* Started by GASNet's own launcher, which has passed on what it needs. */
static bool is_spawned(const struct program *program)
{
    for (size_t i = 1; i < program->argv.count; i++)
        if (text_starts(program->argv.items[i], "-GASNET-SPAWN-") ||
            text_starts(program->argv.items[i], "__AMUDP_"))
            return true;
    return env_get(program->env, "AMUDP_SLAVE_ARGS") ||
           env_get(program->env, "AMUDP_WORKER_ARGS") || env_get(program->env, "GASNET_SPAWN_ARGS");
}

static struct finding *check_smp(const struct facts *facts, struct findings *out)
{
    const struct step *step = facts->step;

    if (step->tasks < 2)
        return NULL;

    struct finding *finding = refuse(facts, out, "the smp conduit forks its own ranks");
    finding->result = pmi_outcome_text(facts, out, OUTCOME_SINGLETONS);
    finding->cure =
        say(out, "launch one task with GASNET_PSHM_NODES=%" PRIu32 " and -n1 -c%" PRIu32,
            step->tasks, step->tasks);
    if (step_asked_for_none(step) != TRI_NO)
        finding_doubt(finding, "under --mpi=none, separate tasks may be what you want");
    return finding;
}

static struct finding *check_udp(const struct facts *facts, struct findings *out)
{
    const bool lone = facts->step->tasks == 1;

    /* One task may be the master, which spawns the rest. */
    if (lone && (env_value(facts->program->env, "GASNET_SPAWNFN") ||
                 env_value(facts->program->env, "GASNET_SSH_SERVERS")))
        return NULL;

    struct finding *finding = refuse(facts, out, "the udp conduit must spawn its own ranks");
    finding->result = "each task would act as the master, and fail";
    finding->cure = say(out,
                        "in an allocation, run it once without srun, with %" PRIu32 " as its first "
                        "argument and GASNET_SPAWNFN=C GASNET_CSPAWN_CMD='srun -n %%N %%C'",
                        facts->step->tasks);
    return finding;
}

static const char *pmi_spawner_cure(const struct facts *facts, struct findings *out)
{
    const unsigned fits = facts->program->gasnet.client.fits;

    return say(out, "export GASNET_SPAWN_CONTROL=pmi; %s",
               pmi_cure(facts, out, fits ? fits : PMI_BIT(PMI_PMI2)));
}

static struct finding *check_endpoint_clash(const struct facts *facts, struct findings *out)
{
    if (!psm2_gasnet_meets_openmpi(facts))
        return NULL;

    struct finding *finding =
        refuse(facts, out, "its MPI spawner gives the only PSM2 endpoint to Open MPI");
    finding->result =
        "\"Exceeded supported amount of endpoints\"; with PSM2_MULTI_EP=1, a hang and "
        "\"Invalid endpoint address\"";
    finding->cure = facts->program->gasnet.spawners[SPAWNER_PMI] ? pmi_spawner_cure(facts, out)
                                                                 : "export OMPI_MCA_pml=ob1";
    finding_doubt(finding, psm2_doubt(facts));
    return finding;
}

/* A compiled-in spawner that is known to work in this step, or SPAWNER_KINDS. */
static enum gasnet_spawner working_spawner(const struct facts *facts)
{
    const struct program *program = facts->program;
    const unsigned type = PMI_BIT(facts->step->pmi);
    const bool may_clash =
        text_is_folded(program->gasnet.conduit, "psm") && node_active_of(facts->node, ADAPTER_HFI1);

    if (program->gasnet.spawners[SPAWNER_PMI] && (program->gasnet.client.fits & type))
        return SPAWNER_PMI;
    if (program->gasnet.spawners[SPAWNER_MPI] && (program->mpi.client.fits & type) && !may_clash)
        return SPAWNER_MPI;
    return SPAWNER_KINDS;
}

static struct finding *replace_spawner(const struct facts *facts, struct findings *out,
                                       const char *variable)
{
    const struct gasnet *gasnet = &facts->program->gasnet;
    const enum gasnet_spawner working = working_spawner(facts);
    struct finding *finding =
        refuse(facts, out,
               variable ? say(out, "%s=%s names no spawner that it can use under srun", variable,
                              env_get(facts->program->env, variable))
                        : "it has only the ssh spawner");

    finding->result = "gasnet_init() would fail";
    if (variable && working != SPAWNER_KINDS) {
        finding->proposed = ACTION_FIX;
        finding_edit(out, finding, variable, spawner_names[working]);
    } else if (gasnet->spawners[SPAWNER_PMI]) {
        finding->cure = say(out, "unset %s; %s", variable, pmi_spawner_cure(facts, out));
    } else if (gasnet->spawners[SPAWNER_MPI]) {
        finding->cure = say(out, "unset %s", variable);
    } else {
        finding->cure = "in an allocation, start it with its gasnetrun script instead of srun";
    }
    /* Knowing more might have given a fix, and knowing less must not give a refusal. */
    if (variable && working == SPAWNER_KINDS &&
        ((gasnet->spawners[SPAWNER_PMI] && !gasnet->client.fits) ||
         (gasnet->spawners[SPAWNER_MPI] && !facts->program->mpi.client.fits)))
        finding_doubt(finding, "we cannot tell which of its spawners would work");
    return finding;
}

static struct finding *check_spawner(const struct facts *facts, struct findings *out)
{
    const struct gasnet *gasnet = &facts->program->gasnet;
    const char *variable = NULL;
    const enum gasnet_spawner spawner = gasnet_spawner_in_use(facts->program, &variable);
    const bool spawners_known = gasnet->spawners[SPAWNER_MPI] || gasnet->spawners[SPAWNER_PMI] ||
                                gasnet->spawners[SPAWNER_SSH];

    if (!spawners_known || (spawner == SPAWNER_KINDS && !variable))
        return NULL;
    if (spawner == SPAWNER_KINDS || spawner == SPAWNER_SSH || !gasnet->spawners[spawner])
        return replace_spawner(facts, out, variable);
    return check_endpoint_clash(facts, out);
}

static void check_gasnet_spawner(const struct facts *facts, struct findings *out)
{
    const struct gasnet *gasnet = &facts->program->gasnet;
    struct finding *finding = NULL;

    if (!gasnet->conduit || is_spawned(facts->program))
        return;
    if (text_is_folded(gasnet->conduit, "smp"))
        finding = check_smp(facts, out);
    else if (text_is_folded(gasnet->conduit, "udp"))
        finding = check_udp(facts, out);
    else
        finding = check_spawner(facts, out);
    if (finding)
        finding_doubt(finding, gasnet->doubt);
}

const struct check gasnet_spawner_check = {
    .id = "gasnet-spawner",
    .run = check_gasnet_spawner,
    .summary = "GASNet's conduit or spawner cannot start this way.",
    .when = "srun starts the udp conduit directly, or the smp conduit as several tasks; the chosen "
            "spawner is not compiled in or is ssh; or the psm conduit's MPI spawner would give the "
            "endpoint to Open MPI.",
    .action = "Selects a spawner that works in this step, where the one asked for cannot. "
              "Otherwise refuses.",
    .cure = "Usually GASNET_SPAWN_CONTROL=pmi with --mpi=pmi2; the message gives the rest.",
    .evidence = "Stand-ins that carry GASNet's marks and imports.",
};
