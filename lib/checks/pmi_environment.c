#include "checks/pmi_fit.h"

/* Slurm's pmi2 server expects these clients to open with PMI-1. The first that is set wins. */
static const struct {
    const char *name;
    enum mark read_if;
} version_variables[] = {
    {"MPIR_CVAR_PMI_VERSION", MARK_READS_PMI_VERSION},
    {"MPIR_PARAM_PMI_VERSION", MARK_READS_PARAM_PMI_VERSION},
    {"MVP_PMI_VERSION", MARK_READS_MVP_PMI_VERSION},
    {"MPICH_PMI_VERSION", MARK_READS_PMI_VERSION},
};

static void unset_all(struct findings *out, struct finding *finding, struct strings names)
{
    for (size_t i = 0; i < names.count; i++)
        finding_edit(out, finding, names.items[i], NULL);
}

static void free_lone_task(const struct facts *facts, struct findings *out)
{
    const struct program *program = facts->program;
    const struct mpi *mpi = &program->mpi;
    /* Open MPI takes SLURM_STEP_ID to mean that srun offers it a PMI server. */
    const struct strings names = env_names_starting(
        out->arena, program->env, mpi->family == MPI_OPEN_MPI ? "SLURM_STEP_ID" : "PMIX_");

    if (names.count == 0)
        return;

    struct finding *finding =
        finding_add(out, ACTION_FIX, "%s cannot start under %s, even as one task", program->name,
                    pmi_step_type(facts, out));
    finding->found = say(out, "%s (%s), which %s", mpi->name, mpi->path, mpi->client.description);
    finding->result = pmi_outcome_text(facts, out, OUTCOME_DIES);
    finding->cure = pmi_cure(facts, out, mpi->client.fits);
    unset_all(out, finding, names);
    finding_doubt(finding, mpi->doubt);
}

static void free_daemon(const struct facts *facts, struct findings *out)
{
    const struct strings names = env_names_starting(out->arena, facts->program->env, "PMIX_");

    if (names.count == 0)
        return;

    struct finding *finding =
        finding_add(out, ACTION_FIX, "mpirun's ranks would inherit PMIx's variables from %s",
                    pmi_step_type(facts, out));
    finding->found = say(out, "%s, whose MPICH rejects them", facts->program->path);
    finding->result = "the ranks would abort with \"Auto-detection of PMI version failed\"";
    finding->cure = "run mpirun with SLURM_MPI_TYPE=none";
    unset_all(out, finding, names);
}

static void drop_version_variables(const struct facts *facts, struct findings *out)
{
    const struct program *program = facts->program;
    struct finding *finding = NULL;

    for (size_t i = 0; i < COUNT_OF(version_variables); i++) {
        const char *name = version_variables[i].name;
        const char *value = env_value(program->env, name);
        if (!value || !program->mpi.marks[version_variables[i].read_if])
            continue;
        if (!text_among_folded(value, "2 x"))
            break;
        if (!finding)
            finding = finding_add(out, ACTION_FIX, "%s=%s breaks %s under --mpi=pmi2", name, value,
                                  program->name);
        finding_edit(out, finding, name, NULL);
    }
    if (!finding)
        return;
    finding->found = say(out, "%s (%s), whose built-in client works with Slurm only as PMI-1",
                         program->mpi.name, program->mpi.path);
    finding->result = "MPI_Init would fail";
    finding_doubt(finding, program->mpi.doubt);
}

static void check_pmi_environment(const struct facts *facts, struct findings *out)
{
    const struct program *program = facts->program;
    const bool built_in_client =
        program->mpi.family != MPI_OPEN_MPI && program->mpi.client.singletons;

    if (program->role == ROLE_PMIX_INTOLERANT_DAEMON && facts->step->pmi == PMI_PMIX)
        free_daemon(facts, out);
    else if (pmi_lone_task_curable(facts))
        free_lone_task(facts, out);
    else if (facts->step->pmi == PMI_PMI2 && built_in_client && program_starts_mpi(program))
        drop_version_variables(facts, out);
}

const struct check pmi_environment_check = {
    .id = "pmi-environment",
    .run = check_pmi_environment,
    .depends_on_pmi_type = true,
    .summary = "A variable breaks a launch that would otherwise work.",
    .when = "MPIR_CVAR_PMI_VERSION or MVP_PMI_VERSION selects a protocol that fails under pmi2; a "
            "lone task of Open MPI 4 or older, or of a recent MPICH, would abort for want of its "
            "PMI type; or a recent MPICH's mpirun would pass PMIx's variables to its ranks.",
    .action =
        "Fixes it by unsetting the variables. For a lone Open MPI task that is SLURM_STEP_ID.",
    .cure = "Unset the variable, or use the PMI type that the message names.",
    .evidence = "Real Open MPI, MPICH and MVAPICH.",
};
