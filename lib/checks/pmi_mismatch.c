

#include "base/file.h"
#include "command/command.h"
#include "command/outline.h"
#include "program/mpi.h"
#include "program/program.h"
#include "program/runtime.h"
#include "rules/cure.h"
#include "rules/farm.h"
#include "rules/pmi_fit.h"
#include "rules/printed.h"
#include "rules/psm2.h"
#include "runtime/gasnet.h"
#include "slurm/step.h"

/* The runtime that talks to Slurm: the MPI, unless GASNet's PMI spawner takes its place. */
struct pmi_user {
    const struct pmi_client *client;
    const char *name;
    const char *doubt;
    bool is_gasnet;
};

static bool find_pmi_user(const struct program *program, const struct findings *out,
                          struct pmi_user *user)
{
    const struct mpi *mpi = program->mpi;
    const char *variable = NULL;

    if (gasnet_spawner_in_use(program, &variable) == SPAWNER_PMI &&
        program->gasnet->spawners[SPAWNER_PMI])
        *user = (struct pmi_user){&program->gasnet->client, "GASNet's PMI spawner",
                                  program->gasnet->doubt, true};
    else if (program_starts_mpi(program))
        *user = (struct pmi_user){&mpi->client, say(out, "%s (%s)", mpi->name, mpi->path),
                                  mpi->doubt, false};
    else
        return false;
    return true;
}

/* A runtime that is not known to start without a PMI server needs a step for each run. */
static const char *separate_runs_cure(const struct facts *facts, const struct pmi_user *user,
                                      struct findings *out)
{
    const struct pmi_client *client = user->client;

    if (!user->is_gasnet && pmi_unsetting_starts_alone(facts->program, PMI_NONE))
        return pmi_separate_runs_cure(facts, out);
    if (!client->fits || (client->singletons & PMI_BIT(PMI_NONE)) || pmi_is_hidden(facts->program))
        return farm_choose_none(facts, out);
    return say(out, "start each with an `srun -n1 --mpi=%s` of its own",
               pmi_type_for(facts, out, client->fits));
}

static void warn_of_mixed_ranks(const struct facts *facts, const struct pmi_user *user,
                                struct findings *out)
{
    struct finding *finding =
        finding_add(out, ACTION_WARN, "%s starts MPI, but %s in the same step never does",
                    program_name(facts->program), program_name(facts->serial_peer));

    finding->found =
        say(out, "the --multi-prog file gives MPI and non-MPI ranks one world of %" PRIu32,
            facts->step->tasks);
    finding->result =
        result_would(out, "the MPI ranks", "wait in MPI_Init for the others, until the time limit");
    finding_cure(out, finding,
                 say(out, "run %s in a step of its own", program_name(facts->serial_peer)));
    finding_doubt(finding, "a program can load an MPI library later");
    farm_ask_unless_chosen(facts, out, finding, separate_runs_cure(facts, user, out), false);
}

/* NULL unless the environment is cleared. Of a running process we know only that the variables are
 * gone, not what took them. */
static const char *keep_environment(const struct facts *facts)
{
    if (!facts->program->command->env_cleared)
        return NULL;
    return facts->program->is_running ? "let the program keep the task's environment (no env -i, "
                                        "nor a container's --cleanenv or -C)"
                                      : "remove -i from env";
}

static void warn_of_cleared_environment(const struct facts *facts, struct findings *out)
{
    struct finding *finding =
        finding_add(out, ACTION_WARN, "%s hides the PMI server from %s",
                    facts->program->is_running ? "a cleared environment" : "env -i",
                    program_mpi_user(facts->program));

    finding->found = "the runtime finds the server through variables that Slurm sets; srun "
                     "--export=NONE would keep those";
    pmi_set_outcome(facts, out, finding, OUTCOME_UNKNOWN);
    finding_cure(out, finding, keep_environment(facts));
    finding_doubt(finding, "separate tasks may be what you want");
    farm_ask_unless_chosen(facts, out, finding, farm_choose_none(facts, out), false);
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

static const char *reason_to_doubt(const struct facts *facts, const struct pmi_user *user)
{
    const struct program *program = facts->program;
    const enum tri asked = step_asked_for_none(facts->step);

    if (asked == TRI_YES && !user->is_gasnet)
        return "you asked for --mpi=none, and the program may not start MPI in this run";
    if (asked == TRI_UNKNOWN && !user->is_gasnet)
        return "srun did not tell this node whether you asked for --mpi=none";
    if (user->client->unsure & PMI_BIT(facts->step->pmi))
        return "its built-in client may still be in use";
    if (pmi_is_hidden(program))
        return "the command changes the variables that PMI uses, perhaps to get separate tasks";
    if (program_variable(program, "PMI_PORT") && (user->client->fits & PMI_BIT(PMI_PMI2)))
        return "PMI_PORT names a server that is not Slurm's";
    if (facts->step->tasks == 1 && !user->is_gasnet)
        return "the step has only one task";
    return user->doubt;
}

static struct finding *add_mismatch(const struct facts *facts, struct findings *out, unsigned fits)
{
    const char *name = program_mpi_user(facts->program);

    if (facts->other_mpi)
        return finding_add(out, ACTION_REFUSE,
                           "%s uses %s and %s uses %s, which cannot mix in one MPI job", name,
                           facts->program->mpi->runtime->name, program_mpi_user(facts->other_mpi),
                           facts->other_mpi->mpi->runtime->name);
    if (pmi_type_cannot_load(facts, fits))
        return finding_add(out, ACTION_REFUSE,
                           "%s needs PMIx, which this cluster's Slurm cannot load", name);
    return finding_add(out, ACTION_REFUSE, "%s needs --mpi=%s, but this step has %s", name,
                       pmi_type_for(facts, out, fits), pmi_step_type(facts, out));
}

static void report_mismatch(const struct facts *facts, const struct pmi_user *user,
                            struct findings *out)
{
    const enum outcome outcome = outcome_of(facts, user->client);
    const unsigned fits = user->client->fits;

    /* Either the tasks run alone as they are meant to, or pmi-environment makes them. */
    if (pmi_tasks_are_separate(facts->step) &&
        (outcome != OUTCOME_DIES || pmi_unsetting_starts_alone(facts->program, facts->step->pmi)))
        return;

    struct finding *finding = add_mismatch(facts, out, fits);
    finding->found = say(out, "%s, which %s", user->name, user->client->description);
    pmi_set_outcome(facts, out, finding, outcome);
    if (user->is_gasnet && outcome == OUTCOME_DIES && fits == PMI_BIT(PMI_PMI2))
        finding->result = result_would(out, "it", "die with \"PMI2_Job_GetId() failed\"");
    pmi_add_cures(facts, out, finding, fits, keep_environment(facts));
    finding_doubt(finding, reason_to_doubt(facts, user));
    farm_ask_unless_chosen(facts, out, finding, separate_runs_cure(facts, user, out),
                           outcome == OUTCOME_DIES);
}

static void check_pmi_mismatch(const struct facts *facts, struct findings *out)
{
    const struct step *step = facts->step;
    struct pmi_user user;

    /* gasnet-spawner's cure for a clash names the type too. Ours alone would run into the clash. */
    if (step->pmi == PMI_OTHER || psm2_gasnet_clashes(facts) ||
        !find_pmi_user(facts->program, out, &user))
        return;

    const bool one_world = !pmi_tasks_are_separate(step);
    if (user.client->fits && !(user.client->fits & PMI_BIT(step->pmi)))
        report_mismatch(facts, &user, out);
    else if (one_world && facts->program->command->env_cleared)
        warn_of_cleared_environment(facts, out);
    else if (one_world && facts->serial_peer)
        warn_of_mixed_ranks(facts, &user, out);
}

/* An MPI complains of its PMI in the same words if another MPI's mpirun has started it. */
static void blame_foreign_mpirun(const struct facts *facts, struct findings *out,
                                 const struct printed_line *line)
{
    const struct strings words = facts->script->words;
    const char *mpirun = NULL;

    out->wants |= WANT_SCRIPT;
    for (size_t i = 0; i < words.count; i++) {
        if (text_is(path_base(words.items[i]), "srun"))
            return;
        if (runtime_is_launcher(path_base(words.items[i])))
            mpirun = words.items[i];
    }
    if (!mpirun || !line->text->fitting_types || !runtime_is_mpi(line->runtime))
        return;

    struct finding *finding = printed_finding_add(line, out);
    finding->id = CHECK_LAUNCHER_MISMATCH;
    finding->title =
        say(out, "the program uses %s, but %s belongs to another MPI", line->runtime->name, mpirun);
    finding_cure(out, finding, say(out, "start it with the mpirun of %s", line->runtime->name));
    finding_cure(out, finding,
                 say(out, "start it with srun --mpi=%s",
                     line->text->fitting_types & PMI_BIT(PMI_PMIX) ? "pmix" : "pmi2"));
}

static void explain_printed_mismatch(const struct facts *facts, struct findings *out)
{
    const struct printed_line *line = printed_line_of(facts, out);
    const unsigned types = line ? line->text->fitting_types : 0;

    if (line && facts->step->is_batch)
        blame_foreign_mpirun(facts, out, line);
    /* Only srun knows what was typed. */
    if (!types || facts->step->line.components == 0)
        return;
    out->wants |= WANT_CLUSTER;
    if ((types & PMI_BIT(facts->step->pmi)) && !pmi_type_cannot_load(facts, types))
        return;

    struct finding *finding = printed_finding_add(line, out);
    /* An MPI that needs PMIx starts alone if it does not see the step. */
    const char *alone = types == PMI_BIT(PMI_PMIX) && facts->step->pmi != PMI_PMIX
                            ? cure_env_before_program(facts, out, "-u SLURM_STEP_ID")
                            : NULL;
    if (alone && pmi_tasks_are_separate(facts->step))
        finding_cure(out, finding, alone);
    else
        pmi_add_cures(facts, out, finding, types, NULL);
    if (alone && !pmi_tasks_are_separate(facts->step) && !farm_is_ruled_out(facts, out))
        farm_ask(facts, out, finding, alone);
}

const struct check pmi_mismatch_check = {
    .id = "pmi-mismatch",
    .run = check_pmi_mismatch,
    .after_output = explain_printed_mismatch,
    .depends_on_pmi_type = true,
    .summary = "The program cannot use the step's PMI type (--mpi).",
    .when =
        "The PMI type is the value of srun's --mpi, or else of MpiDefault in slurm.conf. It "
        "decides how the tasks of an MPI program find each other, and each MPI library works with "
        "only some types. This finding means that the program's MPI, or GASNet's PMI spawner, does "
        "not work with the step's type. The tasks would abort, or each would do the whole "
        "work alone and exit 0, with wrong results. Programs that were built with different MPIs "
        "cannot form one job under any type.\n"
        "It also appears if a --multi-prog file mixes programs that start MPI with programs that "
        "never do, or if env -i or a container clears the variables through which MPI finds Slurm.",
    .action =
        "It refuses the step if there are several tasks and the executable itself calls a function "
        "that starts MPI or OpenSHMEM, such as MPI_Init. It refuses GASNet's PMI-2 spawner even "
        "with one task. A mixed --multi-prog file or a cleared environment gets only a warning.\n"
        "If only a library or Python code makes that call, or if the program is static and "
        "stripped, hpccheck cannot be sure that MPI will start. It then only warns, and waits to "
        "do so until MPI has started or the task has failed. In a report, or if it cannot watch "
        "the step, it warns at the launch.\n"
        "A program that is hidden from hpccheck by a script, an interpreter or a container is "
        "found only while it runs. It too gets only a warning, so the step can still exit 0 with "
        "wrong results.\n"
        "In a task farm, each task is meant to be a separate run. If you chose no type and the "
        "command shows a sign of a farm, tasks that would run alone get only a warning. If you "
        "chose --mpi=none yourself, they get no message. Nor does a program whose only argument is "
        "--help or the like, unless it goes on to start MPI.",
    .cure =
        "Give srun the --mpi that the message names. If you chose no type, hpccheck cannot know "
        "whether the tasks are one calculation or separate runs, so the message has a line for "
        "each. Run a "
        "program that never starts MPI in a step of its own, and let an MPI program keep the "
        "variables that Slurm sets.",
    .evidence = "This was tested with real Open MPI, MPICH and MVAPICH. MVAPICH2, Open MPI 6, Open "
                "MPI built with Slurm's PMI library, and GASNet were tested with stand-ins.",
};
