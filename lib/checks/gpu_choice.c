#include "base/env.h"
#include "rules/printed.h"
#include "slurm/step.h"

static bool has_one_gpu_for_each_task(const struct step *step)
{
    const char *typed = srunline_value(&step->line, "--gpus-per-task");
    const char *count = typed ? typed : env_value(step->env, "SLURM_GPUS_PER_TASK");

    /* A binding of the user's own replaces the one that --gpus-per-task implies. */
    return (text_is(count, "1") || (count && text_ends(count, ":1"))) &&
           !srunline_value(&step->line, "--gpu-bind") && !env_value(step->env, "SLURM_GPU_BIND");
}

static void name_the_binding(const struct facts *facts, struct findings *out)
{
    const struct printed_line *line = printed_line_of(facts, out);

    if (!line || !printed_is_live(facts) || !text_is(line->phrase, "invalid device ordinal") ||
        !has_one_gpu_for_each_task(facts->step))
        return;

    struct finding *finding = printed_finding_add(line, out);
    finding->title =
        say(out, "%s; --gpus-per-task=1 shows each task only device 0", finding->title);
    finding_cure(out, finding,
                 "ask for the GPUs with --gpus-per-node in place of --gpus-per-task, so that each "
                 "task sees all of its node's");
    finding_cure(out, finding, "have each task use device 0");
}

const struct check gpu_choice_check = {
    .id = "gpu-choice",
    .after_output = name_the_binding,
    .summary = "A rank chose a GPU that it cannot see, or one that another rank has.",
    .when = "Most programs take the device that has the number of their local rank. With "
            "--gpus-per-task=1, Slurm shows each task one GPU, as device 0, so the second task of "
            "a node fails. NCCL also fails if two of its ranks take the same GPU.",
    .action = "It explains this after the failure, from what the job has printed.",
    .cure = "Ask for GPUs with --gpus-per-node, start one rank for each, and have each take the "
            "device of its local rank.",
    .evidence = "No GPU was used. This rests on NCCL's source and on public reports. Slurm's part "
                "was tested with stand-ins for GPUs.",
};
