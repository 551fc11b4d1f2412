#include "rules/pmi_fit.h"

#include "command/command.h"
#include "program/mpi.h"
#include "program/program.h"
#include "rules/cure.h"
#include "rules/farm.h"
#include "slurm/cluster.h"
#include "slurm/step.h"

bool pmi_is_hidden(const struct program *program)
{
    for (size_t i = 0; i < program->command->overridden.count; i++)
        if (text_starts(program->command->overridden.items[i], "PMI") ||
            text_among(program->command->overridden.items[i],
                       "SLURM_STEP_ID SLURM_NODELIST SLURM_JOBID"))
            return true;
    return program->command->env_cleared;
}

bool pmi_tasks_are_separate(const struct step *step)
{
    return step->tasks == 1 || step_asked_for_none(step) == TRI_YES;
}

bool pmi_unsetting_starts_alone(const struct program *program, enum pmi_type type)
{
    const struct mpi *mpi = program->mpi;

    return program_starts_mpi(program) && (mpi->client.aborts & PMI_BIT(type)) &&
           !pmi_is_hidden(program) && mpi->client.server_variables;
}

const char *pmi_step_type(const struct facts *facts, struct findings *out)
{
    const struct step *step = facts->step;
    const char *source = "";

    out->wants |= WANT_CLUSTER;
    if (step->origin == ORIGIN_INTERACTIVE_STEP && step->pmi == PMI_NONE)
        source = " (from salloc's shell)";
    else if (step->origin == ORIGIN_VARIABLE || step->origin == ORIGIN_OUTER_STEP)
        source = " (from SLURM_MPI_TYPE)";
    if (step->origin != ORIGIN_FLAG && facts->cluster &&
        text_is(facts->cluster->mpi_default, step->mpi) && step_asked_for_none(step) != TRI_YES)
        source = " (the site default)";
    return say(out, "--mpi=%s%s", step->mpi, source);
}

struct result pmi_result(const struct facts *facts, const struct findings *out,
                         enum outcome outcome)
{
    const char *tasks = say(out, "the %" PRIu32 " tasks", facts->step->tasks);
    const bool is_certain = outcome == OUTCOME_SINGLETONS;

    if (outcome == OUTCOME_DIES)
        return facts->step->tasks == 1 ? result_would(out, "the task", "abort as it starts")
                                       : result_would(out, "the tasks", "abort as they start");

    struct result result =
        result_would(out, tasks,
                     say(out,
                         "%snot find each other: each would do the whole work alone and exit 0, so "
                         "the results of one calculation would be wrong",
                         is_certain ? "" : "abort, or would "));
    result.in[TENSE_RUNNING] =
        farm_ran_alone_text(out, is_certain ? say(out, "each of %s ran alone", tasks)
                                            : say(out, "%s did not form one job", tasks));
    return result;
}

void pmi_set_outcome(const struct facts *facts, const struct findings *out, struct finding *finding,
                     enum outcome outcome)
{
    finding->result = pmi_result(facts, out, outcome);
    if (outcome == OUTCOME_DIES)
        finding->symptom = SYMPTOM_PMI_ABORT;
    else
        finding->symptom =
            outcome == OUTCOME_SINGLETONS ? SYMPTOM_SINGLETONS : SYMPTOM_SINGLETONS_OR_ABORT;
}

const char *pmi_type_for(const struct facts *facts, struct findings *out, unsigned types)
{
    const char *installed = facts->cluster ? cluster_type_for(facts->cluster, types) : NULL;

    out->wants |= WANT_CLUSTER;
    if (installed)
        return installed;
    return types & PMI_BIT(PMI_PMI2) ? "pmi2" : "pmix";
}

bool pmi_type_cannot_load(const struct facts *facts, unsigned types)
{
    return facts->cluster && facts->cluster->missing_pmix_library && (types & PMI_BIT(PMI_PMIX)) &&
           !cluster_type_for(facts->cluster, types);
}

/* NULL if the user has chosen that type already. */
static const char *choose_type(const struct facts *facts, struct findings *out, const char *type)
{
    const struct step *step = facts->step;

    /* A PMI server serves one program. Under it, a shell's second hangs, or ends the shell. */
    if (step->is_shell)
        return say(out, "put `srun --overlap --mpi=%s` just before %s", type,
                   program_name(facts->program));
    if (text_is(step->mpi, type) && farm_is_ruled_out(facts, out))
        return NULL;
    return cure_srun_option(out, &step->line, "--mpi", type);
}

static const char *request_for_type(const struct facts *facts, struct findings *out, unsigned types)
{
    const char *type = pmi_type_for(facts, out, types);

    if (pmi_type_cannot_load(facts, types))
        return say(out,
                   "ask the admins to install %s, without which Slurm's pmix plugin does not load",
                   facts->cluster->missing_pmix_library);
    return say(out,
               "ask the admins to install Slurm's %s plugin (mpi_%s.so), which this cluster lacks",
               type, type);
}

void pmi_add_cures(const struct facts *facts, struct findings *out, struct finding *finding,
                   unsigned types, const char *also)
{
    out->wants |= WANT_CLUSTER | WANT_OTHER_MPI;
    /* As one job, the MPI ranks would wait for ever for those that never start MPI. */
    if (facts->serial_peer)
        also = cure_both(out, also,
                         say(out, "run %s in a step of its own", program_name(facts->serial_peer)));
    if (facts->other_mpi) {
        finding_cure(out, finding,
                     say(out, "build %s and %s with the same MPI", program_name(facts->program),
                         program_name(facts->other_mpi)));
    } else if (facts->cluster && !cluster_type_for(facts->cluster, types)) {
        finding_cure(
            out, finding,
            cure_both(
                out, also,
                "start the program with its MPI's own mpirun, in a batch script or under salloc"));
        finding_cure(out, finding, request_for_type(facts, out, types));
    } else {
        const char *cure =
            cure_both(out, also, choose_type(facts, out, pmi_type_for(facts, out, types)));
        if (cure)
            finding_cure(out, finding, cure);
    }
}

const char *pmi_unsetting_cure(const struct facts *facts, const struct findings *out,
                               struct strings names)
{
    /* srun sets them, so it is no use to unset them before it. */
    if (!facts->step->is_shell)
        return cure_env_before_program(facts, out,
                                       say(out, "-u %s", strings_join(out->arena, names, " -u ")));
    return say(out, "unset %s", strings_join(out->arena, names, " "));
}

const char *pmi_separate_runs_cure(const struct facts *facts, struct findings *out)
{
    const struct mpi *mpi = facts->program->mpi;
    const char *choice = farm_choose_none(facts, out);

    if (!pmi_unsetting_starts_alone(facts->program, PMI_NONE))
        return choice;
    /* pmi-environment will unset them, unless it is in doubt and the program may need them. */
    out->wants |= mpi->doubt ? WANT_STEP_ID_USER : 0;
    if (facts->may_fix_pmi_environment && !(mpi->doubt && facts->step_id_user))
        return choice;
    return cure_both(out, choice,
                     pmi_unsetting_cure(
                         facts, out, strings_split(out->arena, mpi->client.server_variables, " ")));
}
