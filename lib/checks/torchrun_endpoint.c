#include "rules/site.h"
#include "rules/torchrun.h"
#include "rules/torchrun_cure.h"
#include "slurm/step.h"

static void check_torchrun_endpoint(const struct facts *facts, struct findings *out)
{
    const struct torch *torch = torchrun_of_every_task(facts);
    const struct step *step = facts->step;

    /* With is_host, the loopback address may be the near end of a tunnel. */
    if (!torch || !torch->is_loopback || torch->has_chosen_host ||
        torch->values[torch->host_setting].source == TORCH_FILE || step->layout.nodes < 2 ||
        layout_most(&step->layout) >= torch->fewest)
        return;

    struct finding *finding =
        finding_add(out, ACTION_REFUSE, "%s must meet across %" PRIu32 " nodes, but looks on %s",
                    torch->launcher, step->nodes, torch->host);
    finding->found = say(out, "%s, and %s", torchrun_setting_text(out, torch, TORCH_NNODES),
                         torchrun_loopback_text(facts, out));
    finding->result = torchrun_result(
        "each node would wait by itself for 10 to 30 minutes, and fail without starting a worker",
        NULL);
    finding_cure(out, finding, torchrun_cure(facts, out, MEET_ON_FIRST_NODE));
    finding_doubt(finding, site_may_change_variables(facts, out));
}

const struct check torchrun_endpoint_check = {
    .id = "torchrun-endpoint",
    .run = check_torchrun_endpoint,
    .any_program = true,
    .symptom = SYMPTOM_RENDEZVOUS,
    .summary = "torchrun's endpoint is the loopback address, for a group that spans nodes.",
    .when = "Tasks on several nodes run torchrun or accelerate launch, no node has as many of them "
            "as --nnodes asks for, and the endpoint is the loopback address. That is the default, "
            "and what --standalone gives. torchrun does not read MASTER_ADDR, and c10d ignores "
            "--master_addr.",
    .action = "It refuses the step, and gives the first node's name. It only warns if a prolog may "
              "yet set torchrun's variables.",
    .cure = "Name the step's first node in --rdzv_endpoint, or for a static rendezvous in "
            "--master_addr.",
    .evidence = "This was tested with real PyTorch on CPUs, over Gloo, between network namespaces.",
};
