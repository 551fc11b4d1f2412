#include "base/env.h"
#include "command/command.h"
#include "program/libraries.h"
#include "program/mpi.h"
#include "program/program.h"
#include "rules/cure.h"
#include "rules/farm.h"
#include "rules/pmi_fit.h"
#include "slurm/step.h"

static void unset_all(struct findings *out, struct finding *finding, struct strings names)
{
    for (size_t i = 0; i < names.count; i++)
        finding_edit(out, finding, names.items[i], NULL);
}

/* A program may name its output after SLURM_STEP_ID, so one that mentions the variable never loses
 * it in silence or on doubt. Otherwise nothing is lost even if MPI is never started. */
static void choose_how_to_tell(const struct facts *facts, struct findings *out,
                               struct finding *finding)
{
    const bool removes_step_id = text_is(finding->edits[0].name, "SLURM_STEP_ID");
    const char *doubt = facts->program->mpi->doubt;

    out->wants |= removes_step_id ? WANT_STEP_ID_USER : 0;
    if (removes_step_id && facts->step_id_user) {
        finding->found = say(out,
                             "%s; %s names SLURM_STEP_ID, which this MPI needs unset "
                             "(SLURM_STEPID has the same value)",
                             finding->found, facts->step_id_user);
        finding_doubt(finding, doubt);
    } else if (doubt) {
        finding->speaks = SPEAKS_NEVER;
    } else if (step_asked_for_none(facts->step) == TRI_YES) {
        finding->speaks = SPEAKS_UNLESS_FIXED;
    }
}

static void start_tasks_alone(const struct facts *facts, struct findings *out)
{
    const struct program *program = facts->program;
    const struct mpi *mpi = program->mpi;
    const bool one_task = facts->step->tasks == 1;
    const struct strings names =
        env_names_starting(out->arena, program_env(program), mpi->client.server_variables);

    if (names.count == 0)
        return;

    struct finding *finding = finding_add(out, ACTION_FIX, "%s cannot start under %s, even as %s",
                                          program_mpi_user(program), pmi_step_type(facts, out),
                                          one_task ? "one task" : "separate tasks");
    finding->found = say(out, "%s (%s), which %s", mpi->name, mpi->path, mpi->client.description);
    pmi_set_outcome(facts, out, finding, OUTCOME_DIES);
    /* A PMI type would join several tasks. And it serves one program, but a script or a shell
     * may start more. */
    if (one_task && !program->is_running)
        pmi_add_cures(facts, out, finding, mpi->client.fits, NULL);
    else
        finding_cure(out, finding, pmi_unsetting_cure(facts, out, names));
    unset_all(out, finding, names);
    choose_how_to_tell(facts, out, finding);
}

static void hide_pmix_from_daemon(const struct facts *facts, struct findings *out)
{
    const struct strings names =
        env_names_starting(out->arena, program_env(facts->program), "PMIX_");

    if (names.count == 0)
        return;

    struct finding *finding =
        finding_add(out, ACTION_FIX, "mpirun's ranks would inherit PMIx's variables from %s",
                    pmi_step_type(facts, out));
    finding->found = say(out, "%s, whose MPICH rejects them", facts->program->command->path);
    finding->result =
        result_would(out, "the ranks", "abort with \"Auto-detection of PMI version failed\"");
    finding_cure(out, finding, "put `env SLURM_MPI_TYPE=none` just before mpirun");
    unset_all(out, finding, names);
}

/* Slurm's pmi2 server expects a built-in client to open with PMI-1. */
static void drop_version_variables(const struct facts *facts, struct findings *out)
{
    const struct program *program = facts->program;
    const struct strings names = program->mpi->client.version_variables;
    struct finding *finding = NULL;

    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        const char *value = program_variable(program, name);
        if (!value)
            continue;
        if (!text_among_folded(value, "2 x"))
            break;
        if (!finding)
            finding = finding_add(out, ACTION_FIX, "%s=%s breaks %s under --mpi=%s", name, value,
                                  program_mpi_user(program), facts->step->mpi);
        finding_edit(out, finding, name, NULL);
    }
    if (!finding)
        return;
    finding->found = say(out, "%s (%s), whose built-in client works with Slurm only as PMI-1",
                         program->mpi->name, program->mpi->path);
    finding->result = result_would(out, "MPI_Init", "fail");
    finding->symptom = SYMPTOM_PMI_ABORT;
    if (pmi_tasks_are_separate(facts->step)) {
        choose_how_to_tell(facts, out, finding);
        return;
    }
    finding_doubt(finding, program->mpi->doubt);

    const char *unsetting = cure_of_fix(facts, out, finding);
    finding_cure(out, finding, unsetting);
    farm_ask_unless_chosen(facts, out, finding,
                           cure_both(out, unsetting, farm_choose_none(facts, out)), true);
    if (!finding->doubt && farm_intent(facts, out) == INTENT_PERHAPS_FARM) {
        /* The fix would let Slurm join the tasks. */
        finding->proposed = ACTION_REFUSE;
        finding->edit_count = 0;
    }
}

static void check_pmi_environment(const struct facts *facts, struct findings *out)
{
    const struct program *program = facts->program;
    const struct step *step = facts->step;
    const bool separate = pmi_tasks_are_separate(step);
    const bool version_matters =
        step->pmi == PMI_PMI2 ||
        (separate && step->pmi != PMI_OTHER && program->mpi->client.version_matters_alone);

    if (program->libraries->daemon_rejects_pmix && step->pmi == PMI_PMIX)
        hide_pmix_from_daemon(facts, out);
    if (separate && pmi_unsetting_starts_alone(program, step->pmi))
        start_tasks_alone(facts, out);
    if (version_matters && program_starts_mpi(program))
        drop_version_variables(facts, out);
}

const struct check pmi_environment_check = {
    .id = "pmi-environment",
    .run = check_pmi_environment,
    .depends_on_pmi_type = true,
    .summary = "A variable breaks a launch that would otherwise work.",
    .when = "There are three cases. In the first, MPIR_CVAR_PMI_VERSION, in any of its spellings, "
            "makes MPICH or MVAPICH talk to Slurm in a protocol that fails there.\n"
            "In the second, a task is meant to run alone, because it is the step's only task or "
            "because you chose --mpi=none yourself. But Slurm's variables make its MPI expect a "
            "PMI server that it can use, and abort when there is none. Open MPI 4 and older do "
            "that, and so does a recent MPICH under --mpi=pmix.\n"
            "In the third, the mpirun of a recent MPICH would pass Slurm's PMIX_ variables on to "
            "its ranks, which reject them.",
    .action =
        "It unsets the variables for the step's tasks. For Open MPI, the variable to unset is "
        "SLURM_STEP_ID. For tasks that are meant to run alone, it prints no message if you chose "
        "--mpi=none yourself, or if only a library calls MPI_Init.\n"
        "A program may need SLURM_STEP_ID, for example to name its output. So if the executable, "
        "its arguments or its script mention that variable, hpccheck never unsets it in silence. "
        "It unsets it with a message if the executable itself calls MPI_Init, and otherwise leaves "
        "it and warns. SLURM_STEPID has the same value, and always stays.\n"
        "It refuses the step in one case: the fix would join the tasks into one MPI job, but the "
        "command shows a sign of a task farm, whose tasks are meant as separate runs.",
    .cure = "Unset the variable that the message names, or give srun the --mpi that it names.",
    .evidence = "This was tested with real Open MPI, MPICH and MVAPICH.",
};
