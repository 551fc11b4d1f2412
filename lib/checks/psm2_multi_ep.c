#include "program/libraries.h"
#include "program/mpi.h"
#include "program/program.h"
#include "program/runtime.h"
#include "program/transport.h"
#include "rules/cure.h"
#include "rules/psm2.h"
#include "runtime/gasnet.h"
#include "slurm/step.h"

/* As opposed to a value such as "true", which was meant as yes and reads as no. */
static bool means_no(const char *value)
{
    return text_among_folded(value, "0 00 0x0 n no false off disable disabled");
}

/* Whether the MPI can be moved to its own shared memory. All ranks must make the same move. */
static bool can_leave_psm2(const struct facts *facts)
{
    return facts->transport->can_leave_psm2 && facts->local_tasks == facts->step->local_tasks &&
           !psm2_doubt(facts);
}

static void refuse(const struct facts *facts, struct findings *out, struct finding *finding,
                   const char *obstacle)
{
    finding->found = say(out, "%s; %s", finding->found, obstacle);
    finding->proposed = ACTION_REFUSE;
    finding_doubt(finding, psm2_doubt(facts));
}

/* For what only the node's admins, or fewer tasks, can cure. Returns whether it refused. */
static bool refuse_for_node(const struct facts *facts, struct findings *out,
                            struct finding *finding)
{
    const struct psm2_budget budget = psm2_budget(facts, 2, true);
    const char *cure = NULL;

    if (facts->program->libraries->psm2_multi_ep == TRI_NO) {
        refuse(facts, out, finding, "this libpsm2 is too old for several endpoints");
        cure = "ask the admins for a libpsm2 from July 2017 or later";
    } else if (psm2_overdrawn(&budget)) {
        refuse(facts, out, finding,
               say(out, "with PSM2_MULTI_EP=1, %s", psm2_budget_text(out, &budget)));
        cure = psm2_budget_cure(out, &budget);
    } else {
        return false;
    }
    if (means_no(program_variable(facts->program, "PSM2_MULTI_EP")))
        cure = cure_both(out, "export PSM2_MULTI_EP=1", cure);
    finding_cure(out, finding, cure);
    finding->scope = SCOPE_NODE;
    return true;
}

static void fix_or_refuse(const struct facts *facts, struct findings *out, struct finding *finding)
{
    const char *value = program_variable(facts->program, "PSM2_MULTI_EP");
    const bool would_hang = psm2_second_endpoint_would_hang(facts);
    const char *const hang = "without the adapter, an endpoint beside Open MPI's cannot connect";

    if (means_no(value) || (would_hang && !can_leave_psm2(facts))) {
        refuse(facts, out, finding,
               means_no(value) ? say(out, "you set PSM2_MULTI_EP=%s", value) : hang);
        finding_cure(out, finding,
                     say(out, "export PSM2_MULTI_EP=1%s",
                         would_hang ? say(out, " %s", psm2_escape_text(facts, out)) : ""));
        return;
    }
    finding_edit(out, finding, "PSM2_MULTI_EP", "1");
    if (would_hang) {
        const struct parameter escape = facts->program->mpi->runtime->psm2_escape;
        finding->found = say(out, "%s; %s", finding->found, hang);
        finding_edit(out, finding, escape.name, escape.value);
        return;
    }
    /* The launch may well have worked without the variable. */
    if (facts->transport->psm2 == USE_MAYBE || psm2_btl_sets_multi_ep(facts))
        finding->speaks = SPEAKS_NEVER;
}

static void check_psm2_multi_ep(const struct facts *facts, struct findings *out)
{
    const struct program *program = facts->program;
    const char *value = program_variable(program, "PSM2_MULTI_EP");
    const bool turned_on = psm2_multi_ep_is_on(facts);

    if (facts->transport->psm2 == USE_NO || !psm2_has_own_user(facts) ||
        psm2_gasnet_competes_with_mpi(facts) ||
        (turned_on && program->libraries->psm2_multi_ep != TRI_NO))
        return;

    struct finding *finding =
        finding_add(out, ACTION_FIX, "%s opens two PSM2 endpoints on %s, where one is allowed",
                    program_name(program), facts_node_name(facts));
    finding->found =
        say(out, "%s opens one and %s another", program->mpi->name,
            gasnet_opens_psm2(program) != TRI_NO ? "GASNet" : program->libraries->psm2_user);
    if (value && !turned_on && !means_no(value))
        finding->found =
            say(out, "%s; libpsm2 reads PSM2_MULTI_EP=%s as no", finding->found, value);
    finding->result = result_would(out, "the second endpoint",
                                   "fail with \"Exceeded supported amount of endpoints\"");
    if (!refuse_for_node(facts, out, finding))
        fix_or_refuse(facts, out, finding);
}

const struct check psm2_multi_ep_check = {
    .id = "psm2-multi-ep",
    .run = check_psm2_multi_ep,
    .summary = "One process needs two PSM2 endpoints, and only one is allowed.",
    .when = "PSM2 is the library through which programs use an Omni-Path network. Each part of a "
            "program that uses it opens an endpoint, and a process may have only one unless "
            "PSM2_MULTI_EP is on.\n"
            "This finding appears if the MPI runs on PSM2, and the program or its GASNet opens an "
            "endpoint too, while that variable is off. Note that libpsm2 reads some values, such "
            "as \"true\", as off.",
    .action = "It sets PSM2_MULTI_EP=1 for the step's tasks. It prints no message if the launch "
              "might have worked without that.\n"
              "That is not enough where Open MPI keeps PSM2 to shared memory, as it does on a "
              "single node, because the second endpoint would hang. There hpccheck also sets "
              "OMPI_MCA_pml=ob1, which moves Open MPI off PSM2.\n"
              "It refuses the step if Open MPI must be moved and cannot be, if libpsm2 is too old "
              "for several endpoints, if the adapter has too few hardware contexts for them (see "
              "psm2-contexts), or if you set PSM2_MULTI_EP=0 yourself. If it is not sure that both "
              "endpoints will be opened, it warns instead of refusing.",
    .cure = "Export PSM2_MULTI_EP=1, and any other variable that the message names. Each task then "
            "takes two of the adapter's contexts, so put no more tasks on a node than half their "
            "number.",
    .evidence = "This was tested with real libpsm2, Open MPI, Intel MPI and GASNet, but without an "
                "adapter.",
};
