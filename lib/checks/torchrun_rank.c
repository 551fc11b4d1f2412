#include "program/program.h"
#include "rules/site.h"
#include "rules/torchrun.h"
#include "rules/torchrun_cure.h"
#include "slurm/step.h"

/* Rank 0 hosts the store, and the fix gives that rank to the first node. */
static bool endpoint_is_later_node(const struct facts *facts, const struct findings *out)
{
    const struct strings nodes = torchrun_nodes(facts, out);

    for (size_t i = 1; i < nodes.count; i++)
        if (torchrun_endpoint_is(facts->program->torch, nodes.items[i]))
            return true;
    return false;
}

static void check_torchrun_rank(const struct facts *facts, struct findings *out)
{
    const struct torch *torch = torchrun_of_every_task(facts);
    const uint32_t tasks = facts->step->tasks;

    if (!torch || !torch->is_static || torch->most < 2)
        return;

    const struct torch_value *rank = &torch->values[TORCH_RANK];
    /* accelerate has no variable for the rank, and takes it from its file if no option gives it. */
    if (!rank->variable && rank->source != TORCH_OPTION)
        return;

    const bool is_misplaced = endpoint_is_later_node(facts, out);
    const bool fixes = rank->source == TORCH_DEFAULT && tasks == torch->most && !is_misplaced;
    struct finding *finding = finding_add(out, fixes ? ACTION_FIX : ACTION_REFUSE,
                                          "all %" PRIu32 " tasks give %s node rank %" PRIu32, tasks,
                                          torch->launcher, torch->rank);
    finding->found =
        say(out, "a static rendezvous with %s and %s%s",
            torchrun_setting_text(out, torch, TORCH_NNODES),
            torchrun_setting_text(out, torch, TORCH_RANK),
            rank->given && torch->rank == 0 ? "; a batch script's own $SLURM_NODEID is 0" : "");
    finding->result =
        torchrun_result("the launchers would wait for the missing ranks, and fail after some "
                        "15 minutes without starting a worker",
                        NULL);

    const unsigned count = tasks > torch->most ? ONE_TASK_A_NODE : 0;
    finding_cure(
        out, finding,
        torchrun_cure(facts, out, count | OWN_RANK | (is_misplaced ? MEET_ON_FIRST_NODE : 0)));
    if (torch->values[TORCH_BACKEND].option)
        finding_cure(out, finding, torchrun_cure(facts, out, count | MEET_BY_C10D));
    if (fixes)
        finding_edit_to_rank(out, finding, rank->variable);
    else
        finding_doubt(finding, site_may_change_variables(facts, out));
}

const struct check torchrun_rank_check = {
    .id = "torchrun-rank",
    .run = check_torchrun_rank,
    .any_program = true,
    .symptom = SYMPTOM_RENDEZVOUS,
    .summary = "Every task gives torchrun the same node rank.",
    .when = "Several tasks run torchrun or accelerate launch with the same options, --nnodes is "
            "above 1, and the rendezvous is static, which is the default. Each launcher then needs "
            "a rank of its own.\n"
            "The usual cause is `srun torchrun --node_rank $SLURM_NODEID` in a batch script. The "
            "script's shell expands the variable once, to 0.",
    .action = "If no rank is given and there are as many tasks as --nnodes, it sets PET_NODE_RANK "
              "to each task's number. Otherwise it refuses the step, or only warns if a prolog may "
              "yet set torchrun's variables.",
    .cure = "Put the command in bash -c '...', so that each task expands $SLURM_PROCID itself. Or "
            "use --rdzv_backend=c10d with an endpoint on the first node, which needs no rank.",
    .evidence = "This was tested with real PyTorch and accelerate on CPUs, over Gloo.",
};
