#include "checks/pmi_fit.h"

/* The runtime that talks to Slurm: the MPI, unless GASNet's PMI spawner takes its place. */
struct speaker {
    const struct pmi_client *client;
    const char *name;
    const char *doubt;
    bool is_gasnet;
};

static bool find_speaker(const struct program *program, const struct findings *out,
                         struct speaker *speaker)
{
    const struct mpi *mpi = &program->mpi;
    const char *variable = NULL;

    if (gasnet_spawner_in_use(program, &variable) == SPAWNER_PMI &&
        program->gasnet.spawners[SPAWNER_PMI])
        *speaker = (struct speaker){&program->gasnet.client, "GASNet's PMI spawner",
                                    program->gasnet.doubt, true};
    else if (program_starts_mpi(program))
        *speaker = (struct speaker){&mpi->client, say(out, "%s (%s)", mpi->name, mpi->path),
                                    mpi->doubt, false};
    else
        return false;
    return true;
}

static void warn_of_mixed_ranks(const struct facts *facts, struct findings *out)
{
    struct finding *finding =
        finding_add(out, ACTION_WARN, "%s starts MPI, but %s in the same step never does",
                    facts->program->name, facts->serial_peer->name);

    finding->found =
        say(out, "the --multi-prog file gives MPI and non-MPI ranks one world of %" PRIu32,
            facts->step->tasks);
    finding->result = "the MPI ranks would wait in MPI_Init for the others, until the time limit";
    finding->cure = say(out, "run %s in a step of its own", facts->serial_peer->name);
    finding_doubt(finding, "a program can load an MPI library later");
}

static void warn_of_cleared_environment(const struct facts *facts, struct findings *out)
{
    struct finding *finding =
        finding_add(out, ACTION_WARN, "env -i hides the PMI server from %s", facts->program->name);

    finding->found = "the runtime finds the server through variables that Slurm sets";
    finding->result = pmi_outcome_text(facts, out, OUTCOME_UNKNOWN);
    finding->cure =
        "drop env's -i; srun --export=NONE clears the environment but keeps Slurm's part";
    finding_doubt(finding, "separate tasks may be what you want");
}

static void warn_of_intel_singletons(const struct facts *facts, const struct speaker *speaker,
                                     struct findings *out)
{
    const enum pmi_library named = facts->program->mpi.intel.named;

    if (step_asked_for_none(facts->step) != TRI_YES ||
        pmi_intel_outcome(facts, named) != OUTCOME_SINGLETONS)
        return;

    struct finding *finding =
        finding_add(out, ACTION_WARN, "%s gets no PMI under --mpi=none", facts->program->name);
    finding->found = speaker->name;
    finding->result = pmi_outcome_text(facts, out, OUTCOME_SINGLETONS);
    finding->cure = pmi_cure(facts, out, PMI_BIT(PMI_PMI2) | PMI_BIT(PMI_PMIX));
    finding_doubt(finding, "you asked for --mpi=none, so separate tasks may be what you want");
}

static enum outcome outcome_of(const struct facts *facts, const struct pmi_client *client)
{
    const unsigned type = PMI_BIT(facts->step->pmi);

    if (pmi_is_hidden(facts->program))
        return OUTCOME_UNKNOWN;
    if (client->aborts & type)
        return OUTCOME_DIES;
    return client->singletons & type ? OUTCOME_SINGLETONS : OUTCOME_UNKNOWN;
}

static const char *reason_to_doubt(const struct facts *facts, const struct speaker *speaker,
                                   enum outcome outcome)
{
    const struct program *program = facts->program;
    const enum tri asked = step_asked_for_none(facts->step);

    if (outcome != OUTCOME_DIES && asked == TRI_YES)
        return "you asked for --mpi=none, so separate tasks may be what you want";
    if (outcome != OUTCOME_DIES && asked == TRI_UNKNOWN)
        return "srun did not tell this node whether you asked for --mpi=none";
    if (speaker->client->unsure & PMI_BIT(facts->step->pmi))
        return "its built-in client may still be in use";
    if (pmi_is_hidden(program) && !program->env_cleared)
        return "the command changes the variables that PMI uses";
    if (env_value(program->env, "PMI_PORT") && (speaker->client->fits & PMI_BIT(PMI_PMI2)))
        return "PMI_PORT names a server that is not Slurm's";
    if (facts->step->tasks == 1 && !speaker->is_gasnet)
        return "the step has only one task";
    return speaker->doubt;
}

static void report_mismatch(const struct facts *facts, const struct speaker *speaker,
                            struct findings *out)
{
    const enum outcome outcome = outcome_of(facts, speaker->client);
    const unsigned fits = speaker->client->fits;

    if (facts->step->tasks == 1 && (outcome != OUTCOME_DIES || pmi_lone_task_curable(facts)))
        return;

    struct finding *finding = finding_add(
        out, ACTION_REFUSE, "%s needs --mpi=%s, but this step has %s", facts->program->name,
        pmi_type_for(facts, out, fits), pmi_step_type(facts, out));
    finding->found = say(out, "%s, which %s", speaker->name, speaker->client->description);
    finding->result = speaker->is_gasnet && outcome == OUTCOME_DIES
                          ? "it would die with \"PMI2_Job_GetId() failed\""
                          : pmi_outcome_text(facts, out, outcome);
    finding->cure = facts->program->env_cleared
                        ? say(out, "drop env's -i, which hides the PMI server, and use --mpi=%s",
                              pmi_type_for(facts, out, fits))
                        : pmi_cure(facts, out, fits);
    finding_doubt(finding, reason_to_doubt(facts, speaker, outcome));
}

static void check_pmi_mismatch(const struct facts *facts, struct findings *out)
{
    const struct step *step = facts->step;
    struct speaker speaker;

    if (step->pmi == PMI_OTHER || !find_speaker(facts->program, out, &speaker))
        return;

    const bool one_world = step->tasks > 1 && step_asked_for_none(step) != TRI_YES;
    if (speaker.client->fits && !(speaker.client->fits & PMI_BIT(step->pmi)))
        report_mismatch(facts, &speaker, out);
    else if (one_world && facts->program->env_cleared)
        warn_of_cleared_environment(facts, out);
    else if (one_world && facts->serial_peer)
        warn_of_mixed_ranks(facts, out);
    else if (facts->program->mpi.family == MPI_INTEL && !speaker.is_gasnet)
        warn_of_intel_singletons(facts, &speaker, out);
}

const struct check pmi_mismatch_check = {
    .id = "pmi-mismatch",
    .run = check_pmi_mismatch,
    .depends_on_pmi_type = true,
    .summary = "The runtime cannot speak the step's PMI type.",
    .when =
        "The program's MPI, or GASNet's PMI spawner, has no client for the type that --mpi or "
        "MpiDefault chose. Its tasks would abort, or each run alone as rank 0 of 1 and exit 0. "
        "Also: MPI and non-MPI ranks are mixed in --multi-prog, or env -i hides the PMI server.",
    .action = "Refuses if the step has several tasks and the executable itself calls an MPI "
              "initialiser; GASNet's PMI-2 spawner is refused with one task too. Warns if only a "
              "library or Python code does, if a stripped static program hides it, or if you asked "
              "for --mpi=none and would get separate tasks.",
    .cure = "Run the command that the message gives, which names a type installed here.",
    .evidence = "Real Open MPI, MPICH and MVAPICH. Stand-ins for MVAPICH2, Open MPI 6, Open MPI "
                "with Slurm's PMI, and GASNet.",
};
