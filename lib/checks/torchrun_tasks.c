#include "command/command.h"
#include "process/rendezvous.h"
#include "program/program.h"
#include "rules/farm.h"
#include "rules/torchrun.h"
#include "slurm/step.h"

/* Tasks that share one store. Under the static backend, torchrun-rank speaks before the launch. */
static bool has_surplus(const struct facts *facts, const struct torch *torch)
{
    const struct step *step = facts->step;

    if (torch->is_elastic || torch->port == 0 ||
        (torch->is_static && (!facts->rendezvous || torch->most < 2)))
        return false;
    /* A script may give each few nodes an endpoint of their own. */
    if (facts->rendezvous && step->nodes > torch->most)
        return false;
    return (torch->is_loopback ? layout_most(&step->layout) : step->tasks) > torch->most;
}

static bool trains_alone(const struct facts *facts, const struct torch *torch)
{
    return facts->step->nodes > 1 && torch->values[TORCH_NNODES].source == TORCH_DEFAULT &&
           (torch->is_static || torch->is_loopback) && torch->port != 0 &&
           step_asked_for_none(facts->step) != TRI_YES;
}

static struct finding *report_surplus(const struct facts *facts, const struct torch *torch,
                                      struct findings *out)
{
    struct finding *finding = finding_add(
        out, ACTION_WARN, "srun starts %" PRIu32 " copies of %s, but its group takes %" PRIu32,
        facts->step->tasks, torch->launcher, torch->most);

    finding->found = say(out, "%s, which counts launchers; each starts its own workers",
                         torchrun_setting_text(out, torch, TORCH_NNODES));
    finding->result = torchrun_result(
        "the first to arrive would train, perhaps all on one node, and the others would then fail",
        "the first to arrive train, perhaps all on one node, and the others will fail");
    finding_cure(
        out, finding,
        torchrun_cure(facts, out,
                      ONE_TASK_A_NODE |
                          (torch->is_loopback && facts->step->nodes > 1 ? MEET_ON_FIRST_NODE : 0)));
    return finding;
}

static struct finding *report_alone(const struct facts *facts, const struct torch *torch,
                                    struct findings *out)
{
    struct finding *finding =
        finding_add(out, ACTION_WARN, "%s runs on %" PRIu32 " nodes without --nnodes",
                    torch->launcher, facts->step->nodes);

    finding->found = "by default, each launcher is a group of its own";
    finding->result = torchrun_result(
        "each node would do the whole training alone and exit 0, and may overwrite the others' "
        "files",
        "this node trains alone, as does any other that runs the same command");
    finding_cure(out, finding, torchrun_cure(facts, out, ONE_TASK_A_NODE | MEET_BY_C10D));
    if (!farm_is_ruled_out(facts, out))
        farm_ask(facts, out, finding,
                 say(out, "put `--standalone` just after %s", torch->last_word));
    return finding;
}

/* The watcher sees one task. It takes the others to do the same, unless something tells them apart.
 */
static bool tasks_may_differ(const struct facts *facts, struct findings *out)
{
    if (!facts->rendezvous)
        return facts->program->command->task_difference != NULL;
    out->wants |= WANT_FARM_SIGN;
    return facts->farm_sign || facts->step->line.components != 1 ||
           srunline_value(&facts->step->line, "--multi-prog");
}

static void check_torchrun_tasks(const struct facts *facts, struct findings *out)
{
    const bool has_started = facts->rendezvous && facts->rendezvous->has_workers;
    const struct torch *torch = has_started ? facts->program->torch : torchrun_of_every_task(facts);

    if (!torch || !torch->launcher || facts->step->is_batch)
        return;

    const bool is_alone = trains_alone(facts, torch);
    if (!(is_alone || has_surplus(facts, torch)) || tasks_may_differ(facts, out))
        return;
    finding_doubt(is_alone ? report_alone(facts, torch, out) : report_surplus(facts, torch, out),
                  has_started ? "only the first task was seen" : NULL);
}

const struct check torchrun_tasks_check = {
    .id = "torchrun-tasks",
    .run = check_torchrun_tasks,
    .any_program = true,
    .symptom = SYMPTOM_RENDEZVOUS,
    .summary = "The step has more tasks than torchrun's --nnodes.",
    .when = "More tasks run torchrun on one endpoint than --nnodes lets into the group. The first "
            "to arrive train, and the rest exit 1.\n"
            "Or identical tasks run torchrun on several nodes with no --nnodes, so that each does "
            "the whole training alone.",
    .action = "It warns, and changes nothing. It says nothing of an elastic job, whose launchers "
              "may be spares, or of separate runs that you ask for with --standalone, --nnodes=1 "
              "or --mpi=none.",
    .cure = "Start one task on each node, and give the number of nodes in --nnodes. The workers of "
            "a node are counted by --nproc_per_node.",
    .evidence = "This was tested with real PyTorch on CPUs, over Gloo.",
};
