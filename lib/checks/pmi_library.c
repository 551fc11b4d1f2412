#include "base/number.h"
#include "node/node.h"
#include "program/mpi.h"
#include "program/program.h"
#include "program/runtime.h"
#include "program/transport.h"
#include "rules/cure.h"
#include "rules/farm.h"
#include "rules/pmi_loading.h"
#include "slurm/cluster.h"
#include "slurm/step.h"

static const struct {
    const char *file;
    const char *description;
    /* The I_MPI_PMI that goes with it. Any other makes MPI_Init crash. */
    const char *protocol;
} libraries[LIBRARY_KINDS] = {
    [LIBRARY_SLURM_PMI1] = {"Slurm's libpmi.so.0", "Slurm's PMI-1 library", "pmi1"},
    [LIBRARY_PMI2] = {"Slurm's libpmi2.so.0", "a PMI-2 library", "pmi2"},
    [LIBRARY_PMIX] = {"libpmix.so.2", "a PMIx library", "pmix"},
};

static const char *library_variable(const struct program *program)
{
    return program->mpi->runtime->pmi_library_variable;
}

static const char *protocol_variable(const struct program *program)
{
    return program->mpi->runtime->pmi_protocol_variable;
}

static bool protocol_disagrees(const struct program *program, enum pmi_library library)
{
    const char *protocol = program_variable(program, protocol_variable(program));

    return pmi_library_is_loadable(library) && text_among_folded(protocol, "pmi1 pmi2 pmix") &&
           !text_is_folded(protocol, libraries[library].protocol);
}

static const char *describe_setting(const struct facts *facts, const struct findings *out)
{
    const struct program *program = facts->program;
    const enum pmi_library named = program->mpi->pmi_loader.named;
    const char *value = program_variable(program, library_variable(program));
    struct text text = {.arena = out->arena};

    text_addf(&text, "%s (%s), with %s", program->mpi->name, program->mpi->path,
              library_variable(program));
    if (named == LIBRARY_UNSET)
        text_add(&text, " unset");
    else
        text_addf(&text, "=%s, which is %s", value,
                  pmi_library_is_loadable(named) ? libraries[named].description
                                                 : "not on this node");
    if (pmi_layout_is_too_uneven(facts))
        text_addf(&text,
                  "; one node has 1 task and another %" PRIu32
                  ", which its PMI-1 code cannot start",
                  layout_most(&facts->step->layout));
    return text_string(&text);
}

static void set_library(const struct facts *facts, struct findings *out, struct finding *finding,
                        enum pmi_library library)
{
    const struct program *program = facts->program;

    finding_edit(out, finding, library_variable(program),
                 pmi_library_is_loadable(library) ? program->mpi->pmi_loader.on_node[library]
                                                  : NULL);
    if (protocol_disagrees(program, library))
        finding_edit(out, finding, protocol_variable(program), NULL);
}

/* The change of variables with which the program works under --mpi=pmi2; NULL if it needs none. */
static const char *library_change_for_pmi2(const struct facts *facts, struct findings *out)
{
    const enum pmi_library named = facts->program->mpi->pmi_loader.named;
    struct step step = *facts->step;
    struct facts under_pmi2 = *facts;
    struct finding trial = {0};

    step_set_mpi(&step, "pmi2");
    under_pmi2.step = &step;
    if (pmi_outcome_with(&under_pmi2, named) != OUTCOME_WORKS)
        set_library(facts, out, &trial, pmi_choose_library(facts, &step));
    else if (protocol_disagrees(facts->program, named))
        finding_edit(out, &trial, protocol_variable(facts->program), NULL);
    return trial.edit_count > 0 ? cure_of_fix(facts, out, &trial) : NULL;
}

static void refuse(const struct facts *facts, struct findings *out, struct finding *finding)
{
    const struct step *step = facts->step;
    const unsigned others = pmi_other_types_that_work(facts);
    const enum pmi_library wanted = pmi_best_loadable_library(step->pmi);
    const bool library_would_do = pmi_outcome_with(facts, wanted) == OUTCOME_WORKS;

    finding->proposed = ACTION_REFUSE;
    if (library_would_do)
        finding->found = say(out, "%s; %s lacks %s, which the admins can install", finding->found,
                             facts_node_name(facts), libraries[wanted].file);
    if (others && facts->cluster && cluster_type_for(facts->cluster, others)) {
        pmi_add_cures(facts, out, finding, others,
                      others & PMI_BIT(PMI_PMI2) ? library_change_for_pmi2(facts, out) : NULL);
    } else if (library_would_do) {
        finding_cure(out, finding,
                     say(out, "ask the admins to install %s on the nodes", libraries[wanted].file));
    } else {
        finding_cure(out, finding, "give every node at least two tasks");
        finding_cure(out, finding,
                     "ask the admins to install Slurm's libpmi2.so.0, and use --mpi=pmi2");
    }
}

/* Takes back a fix that would join the tasks, and leaves the user the way to ask for one job. */
static void withhold_join(const struct facts *facts, struct findings *out, struct finding *finding)
{
    const bool pmi2_works =
        (pmi_other_types_that_work(facts) & PMI_BIT(PMI_PMI2)) &&
        (!facts->cluster || cluster_type_for(facts->cluster, PMI_BIT(PMI_PMI2)));

    if (pmi2_works)
        pmi_add_cures(facts, out, finding, PMI_BIT(PMI_PMI2), library_change_for_pmi2(facts, out));
    else
        finding_cure(out, finding, cure_of_fix(facts, out, finding));
    finding->proposed = finding->doubt ? ACTION_WARN : ACTION_REFUSE;
    finding->edit_count = 0;
}

/* Under --mpi=none, any library that is named would join the tasks or abort them. */
static const char *separate_runs_cure(const struct facts *facts, struct findings *out)
{
    const struct program *program = facts->program;
    struct finding trial = {0};

    if (!pmi_library_is_loadable(program->mpi->pmi_loader.named))
        return farm_choose_none(facts, out);
    finding_edit(out, &trial, library_variable(program), NULL);
    return cure_both(out, cure_of_fix(facts, out, &trial), farm_choose_none(facts, out));
}

/* Every fix for several tasks makes them one job. Tasks that would run alone may be a farm that
 * works, so they are joined only if the user has chosen a type and there is no sign of a farm. */
static void weigh_farm(const struct facts *facts, struct findings *out, struct finding *finding,
                       enum outcome outcome)
{
    const bool joins = finding->edit_count > 0;
    const bool would_abort = outcome == OUTCOME_DIES;
    const bool is_chosen = farm_is_ruled_out(facts, out);

    finding_doubt(finding, facts->program->mpi->doubt);
    if (joins && !finding->doubt && !(is_chosen && would_abort))
        out->wants |= WANT_FARM_SIGN;

    const bool has_sign = facts->farm_sign && !finding->doubt;
    const bool may_join = would_abort ? is_chosen || !has_sign : is_chosen && !has_sign;
    if (joins && !may_join)
        withhold_join(facts, out, finding);
    if (joins && !may_join && facts->step->origin == ORIGIN_UNKNOWN && !is_chosen)
        finding_doubt(finding, "srun did not tell this node whether you chose the PMI type");
    if (joins && !may_join && is_chosen) {
        farm_ask(facts, out, finding, separate_runs_cure(facts, out));
        farm_heed_sign(facts, out, finding, would_abort);
    } else {
        farm_ask_unless_chosen(facts, out, finding, separate_runs_cure(facts, out), would_abort);
    }
}

/* Returns the library that the step will have; LIBRARY_UNKNOWN if no fix is made. */
static enum pmi_library repair(const struct facts *facts, struct findings *out,
                               enum outcome outcome)
{
    const struct program *program = facts->program;
    const bool separate = pmi_tasks_are_separate(facts->step);
    const bool asked_for_none = step_asked_for_none(facts->step) == TRI_YES;
    /* A library that is named on doubt would also reach whatever the program starts. */
    const enum pmi_library library = asked_for_none || (separate && program->mpi->doubt)
                                         ? LIBRARY_UNSET
                                         : pmi_choose_library(facts, facts->step);
    struct finding *finding = finding_add(
        out, ACTION_FIX, "the %s of %s has no PMI library that fits %s",
        program->mpi->runtime->name, program_mpi_user(program), pmi_step_type(facts, out));

    finding->found = describe_setting(facts, out);
    pmi_set_outcome(facts, out, finding, outcome);
    if (library == LIBRARY_UNKNOWN)
        refuse(facts, out, finding);
    else
        set_library(facts, out, finding, library);
    if (separate && program->mpi->doubt)
        finding->speaks = SPEAKS_NEVER;
    else if (asked_for_none)
        finding->speaks = SPEAKS_UNLESS_FIXED;
    if (!separate)
        weigh_farm(facts, out, finding, outcome);
    return finding->proposed == ACTION_FIX ? library : LIBRARY_UNKNOWN;
}

static void drop_protocol(const struct facts *facts, struct findings *out)
{
    const struct program *program = facts->program;
    struct finding *finding = finding_add(
        out, ACTION_FIX, "%s=%s contradicts %s", protocol_variable(program),
        program_variable(program, protocol_variable(program)), library_variable(program));

    finding->found = describe_setting(facts, out);
    pmi_set_outcome(facts, out, finding, OUTCOME_DIES);
    finding_edit(out, finding, protocol_variable(program), NULL);
    if (facts->step->tasks > 1)
        weigh_farm(facts, out, finding, OUTCOME_DIES);
    else if (program->mpi->doubt)
        finding->speaks = SPEAKS_NEVER;
}

/* Reported of Intel MPI before 2019; the cause is unconfirmed. */
static void warn_of_dapl_cache(const struct facts *facts, struct findings *out)
{
    const struct program *program = facts->program;
    const struct adapter *adapter = node_active(facts->node);
    const uint64_t table = adapter ? adapter->mtt.bytes : 0;
    struct finding *finding = finding_add(
        out, ACTION_WARN, "Intel MPI before 2019 can fail over DAPL with Slurm's PMI-1 library");

    finding->found = say(
        out, "%s and I_MPI_FABRICS=%s; registration headroom on %s: memlock %s a task%s",
        describe_setting(facts, out), facts->transport->legacy_fabric.setting.value,
        facts_node_name(facts),
        facts->step->memlock.known ? size_text(out->arena, facts->step->memlock.hard) : "unknown",
        table ? say(out, ", MTT %s in all", size_text(out->arena, table)) : "");
    finding->result = result_is(
        out, "the ranks may die with \"trying to free memory block that is currently involved\"");
    pmi_add_cures(facts, out, finding, PMI_BIT(PMI_PMI2),
                  say(out, "unset %s", library_variable(program)));
    finding_doubt(finding, "this is known only from users' reports");
}

static void check_pmi_library(const struct facts *facts, struct findings *out)
{
    const struct program *program = facts->program;
    const struct pmi_loader *loader = &program->mpi->pmi_loader;

    if (!program_starts_mpi(program) || !library_variable(program))
        return;

    const bool asked_for_none = step_asked_for_none(facts->step) == TRI_YES;
    /* With I_MPI_PMI out of the way, Slurm's libpmi would join the tasks even under --mpi=none. */
    const enum outcome outcome = asked_for_none && protocol_disagrees(program, loader->named)
                                     ? OUTCOME_DIES
                                     : pmi_outcome_with(facts, loader->named);
    const bool wanted_singletons = outcome == OUTCOME_SINGLETONS && asked_for_none;
    enum pmi_library in_use = LIBRARY_UNKNOWN;

    if (outcome == OUTCOME_WORKS) {
        in_use = loader->named;
        if (protocol_disagrees(program, loader->named))
            drop_protocol(facts, out);
    } else if (!wanted_singletons) {
        out->wants |= WANT_PMI_LIBRARIES;
        if (loader->searched && outcome != OUTCOME_UNKNOWN)
            in_use = repair(facts, out, outcome);
    }
    if (in_use == LIBRARY_SLURM_PMI1 &&
        text_is_folded(facts->transport->legacy_fabric.name, "dapl"))
        warn_of_dapl_cache(facts, out);
}

const struct check pmi_library_check = {
    .id = "pmi-library",
    .run = check_pmi_library,
    .depends_on_pmi_type = true,
    .summary = "Intel MPI's PMI library does not fit the step.",
    .when = "Intel MPI talks to Slurm through the library that I_MPI_PMI_LIBRARY names, and that "
            "library must match the step's PMI type (srun's --mpi). This finding appears if the "
            "variable is unset where a library is needed, names a file that the node lacks, or "
            "names a library for another type. It also appears if I_MPI_PMI names another protocol "
            "than the library's.\n"
            "It covers two more cases. Intel MPI's PMI-1 code cannot start a step in which one "
            "node has a single task and another has three or more. And Intel MPI before 2019 is "
            "reported to fail when it uses Slurm's libpmi together with the DAPL fabric.",
    .action =
        "It sets or unsets the two variables for the step's tasks. If no library on the node "
        "fits, it refuses the step. The DAPL case gets only a warning.\n"
        "It never joins tasks that would run alone into one MPI job unless you chose a PMI type, "
        "since they may be a task farm, whose tasks are meant as separate runs. It refuses such a "
        "step, or only warns "
        "if the command shows a sign of a farm. Tasks that would abort are fixed, or refused if "
        "there is such a sign. "
        "If you chose --mpi=none yourself, the tasks stay separate.",
    .cure = "Make the change that the message gives. Usually that is to give srun --mpi=pmi2 or to "
            "set I_MPI_PMI_LIBRARY. If no library fits, ask the administrators to install Slurm's "
            "PMI client libraries on the nodes.",
    .evidence = "This was tested with real Intel MPI 2021, and with a stand-in for the versions "
                "before 2019. The DAPL case is known only from users' reports.",
};
