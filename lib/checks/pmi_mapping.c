#include <string.h>

#include "program/mpi.h"
#include "program/program.h"
#include "program/runtime.h"
#include "rules/cure.h"
#include "rules/pmi_fit.h"
#include "slurm/step.h"

static bool reads_the_map(const struct facts *facts)
{
    const struct mpi *mpi = facts->program->mpi;

    if (mpi->runtime->pmi_library_variable)
        return mpi->pmi_loader.named != LIBRARY_SLURM_PMI1;
    /* Slurm's libpmi, which fits every type, makes a map of its own. */
    return (mpi->client.fits & PMI_BIT(PMI_PMI2)) && mpi->client.fits != PMI_EVERY;
}

static void report_too_long(const struct facts *facts, struct findings *out, size_t length)
{
    const struct mpi *mpi = facts->program->mpi;
    /* The crash was seen with Slurm's client library. A built-in client may survive. */
    const bool dies = mpi->runtime->trusts_process_map;
    const bool is_block = !strstr(facts->step->process_map + strlen("(vector,(0,"), ",(0,");
    struct finding *finding = finding_add(
        out, ACTION_REFUSE, "Slurm's PMI-2 process map for this layout is too long for %s",
        program_name(facts->program));

    finding->found =
        say(out,
            "%" PRIu32 " tasks on %" PRIu32 " nodes make a map of %zu bytes, and %d fit; "
            "the program uses %s",
            facts->step->tasks, facts->step->nodes, length, PROCESS_MAP_MAX_BYTES, mpi->name);
    finding->result =
        dies ? result_would(out, "MPI_Init", "crash, leaving only \"Job step aborted\"")
             : result_is(out, "the ranks may abort, or run without shared memory");
    finding->symptom = dies ? SYMPTOM_FAILURE : SYMPTOM_AFTER_START;
    finding_cure(out, finding,
                 is_block ? "give every node the same number of tasks, with --ntasks-per-node"
                          : cure_srun_option(out, &facts->step->line, "--distribution", "block"));
    finding_doubt(finding, dies ? mpi->doubt : "only MVAPICH2 is known to die of it");
}

static void report_wrong(const struct facts *facts, struct findings *out)
{
    const struct mpi *mpi = facts->program->mpi;
    struct finding *finding = finding_add(
        out, ACTION_WARN, "this Slurm gives %s a wrong PMI-2 process map for an arbitrary layout",
        program_name(facts->program));

    finding->found =
        say(out,
            "the map puts each of %" PRIu32 " tasks on a node of its own, but the step "
            "has %" PRIu32 " node%s; the program uses %s",
            facts->step->tasks, facts->step->nodes, text_plural(facts->step->nodes), mpi->name);
    finding->result =
        mpi->runtime->trusts_process_map
            ? result_is(
                  out,
                  "ranks on one node may truncate each other's segment, and die of \"Bus error\"")
            : result_would(out, "ranks on one node", "run without shared memory");
    finding_cure(out, finding,
                 cure_srun_option(out, &facts->step->line, "--distribution", "block"));
    finding_cure(out, finding,
                 "ask the admins for Slurm 24.05 or later, which maps this layout rightly");
}

static void check_pmi_mapping(const struct facts *facts, struct findings *out)
{
    const struct step *step = facts->step;

    if (step->pmi != PMI_PMI2 || !step->process_map || !program_starts_mpi(facts->program) ||
        !reads_the_map(facts) || pmi_is_hidden(facts->program))
        return;

    const size_t length = strlen(step->process_map);
    if (length > PROCESS_MAP_MAX_BYTES)
        report_too_long(facts, out, length);
    else if (step->tasks > step->nodes &&
             text_is(step->process_map, say(out, "(vector,(0,%" PRIu32 ",1))", step->tasks)))
        report_wrong(facts, out);
}

const struct check pmi_mapping_check = {
    .id = "pmi-mapping",
    .run = check_pmi_mapping,
    .summary = "Slurm's PMI-2 process map would be too long or wrong.",
    .when = "Under --mpi=pmi2, Slurm gives MPI a process map, which is a string that says which "
            "ranks share a node. This finding appears if the map is longer than the 1023 bytes "
            "that fit. A cyclic distribution reaches that with 127 tasks on each of two nodes.\n"
            "It also appears for an arbitrary distribution under Slurm before 24.05, whose map "
            "wrongly puts each task on a node of its own.",
    .action = "It refuses the step if the map is too long and the MPI is MVAPICH2, which crashes "
              "on such a map. In all other cases it warns.",
    .cure = "Give srun --distribution=block. If a block map is too long as well, give every node "
            "the same number of tasks with --ntasks-per-node.",
    .evidence = "This was tested with maps from real Slurm and its client library, and with a "
                "stand-in for MVAPICH2.",
};
