#include "checks/psm2.h"

/* As opposed to a value such as "true", which was meant as yes and reads as no. */
static bool means_no(const char *value)
{
    return text_among_folded(value, "0 00 0x0 n no false off disable disabled");
}

static void weigh_obstacles(const struct facts *facts, struct findings *out,
                            struct finding *finding)
{
    const char *value = env_value(facts->program->env, "PSM2_MULTI_EP");
    const struct psm2_budget budget = psm2_budget(facts, 2, true);
    const char *obstacle = NULL;

    if (facts->program->psm2_multi_ep == TRI_NO) {
        obstacle = "this libpsm2 is too old for several endpoints";
        finding->cure = "ask the admins for a libpsm2 from July 2017 or later";
        finding->about_node = true;
    } else if (psm2_overdrawn(&budget)) {
        obstacle = say(out, "with PSM2_MULTI_EP=1, %s", psm2_budget_text(out, &budget));
        finding->cure = psm2_budget_cure(out, &budget);
        finding->about_node = true;
    } else if (means_no(value)) {
        obstacle = say(out, "you set PSM2_MULTI_EP=%s", value);
    } else {
        finding_edit(out, finding, "PSM2_MULTI_EP", "1");
        return;
    }
    if (means_no(value))
        finding->cure = finding->cure ? say(out, "export PSM2_MULTI_EP=1, and %s", finding->cure)
                                      : "export PSM2_MULTI_EP=1";
    finding->found = say(out, "%s; %s", finding->found, obstacle);
    finding->proposed = ACTION_REFUSE;
    finding_doubt(finding, psm2_doubt(facts));
}

static void check_psm2_multi_ep(const struct facts *facts, struct findings *out)
{
    const struct program *program = facts->program;
    const char *value = env_value(program->env, "PSM2_MULTI_EP");
    const bool turned_on = psm2_is_yes(value) || (!value && facts->transport.psm2_through_ofi);

    if (facts->transport.psm2 == USE_NO || !psm2_has_own_user(facts) ||
        psm2_gasnet_meets_openmpi(facts) || (turned_on && program->psm2_multi_ep != TRI_NO))
        return;

    struct finding *finding =
        finding_add(out, ACTION_FIX, "%s opens two PSM2 endpoints on %s, where one is allowed",
                    program->name, facts_node_name(facts));
    finding->found = say(out, "%s opens one and %s another", program->mpi.name,
                         program->gasnet.conduit ? "GASNet" : program->psm2_user);
    if (value && !turned_on && !means_no(value))
        finding->found =
            say(out, "%s; libpsm2 reads PSM2_MULTI_EP=%s as no", finding->found, value);
    finding->result = "the second would fail with \"Exceeded supported amount of endpoints\"";
    weigh_obstacles(facts, out, finding);
}

const struct check psm2_multi_ep_check = {
    .id = "psm2-multi-ep",
    .run = check_psm2_multi_ep,
    .summary = "Two users of PSM2 share a process, and multi-endpoint is off.",
    .when = "The MPI runs on PSM2, the program or its GASNet opens an endpoint too, and "
            "PSM2_MULTI_EP is unset or has a value, such as true, that libpsm2 reads as no.",
    .action = "Sets PSM2_MULTI_EP=1. Refuses if libpsm2 is too old, if contexts would then run "
              "out, or if you set it to 0.",
    .cure = "Set PSM2_MULTI_EP=1, with no more tasks on a node than half its contexts.",
    .evidence = "Real libpsm2 and Open MPI, without an adapter.",
};
