#include "command/command.h"
#include "process/rendezvous.h"
#include "program/program.h"
#include "rules/farm.h"
#include "rules/torchrun.h"
#include "rules/torchrun_cure.h"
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

/* Each launcher is a whole group, though the user did not ask for separate runs. */
static bool trains_alone(const struct facts *facts, const struct torch *torch)
{
    const struct step *step = facts->step;

    if (torch->most > 1 || torch->port == 0 || step_asked_for_none(step) == TRI_YES)
        return false;
    /* A script may give each task a port of its own. */
    if (torch->is_static && !facts->rendezvous && step->tasks > step->nodes)
        return true;
    return step->nodes > 1 && torch->values[TORCH_NNODES].source == TORCH_DEFAULT &&
           (torch->is_static || torch->is_loopback);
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

/* Before PyTorch 2.14, a node's launchers all want one port. */
static const char *alone_result(const struct step *step, const struct torch *torch)
{
    if (!torch->is_loopback)
        return "one launcher would do the whole training alone, and the others would hang or fail";
    if (step->tasks > step->nodes)
        return "each would do the whole training alone, or fail because another has its port";
    return "each node would do the whole training alone and exit 0, and may overwrite the others' "
           "files";
}

static struct finding *report_alone(const struct facts *facts, const struct torch *torch,
                                    struct findings *out)
{
    const struct step *step = facts->step;
    struct finding *finding =
        finding_add(out, ACTION_WARN, "srun starts %" PRIu32 " copies of %s that will not meet",
                    step->tasks, torch->launcher);

    finding->found = say(out, "with %s, each launcher is a group of its own",
                         torchrun_setting_text(out, torch, TORCH_NNODES));
    finding->result =
        torchrun_result(alone_result(step, torch),
                        "this node trains alone, as does any other that runs the same command");
    finding_cure(out, finding,
                 torchrun_cure(facts, out, ONE_TASK_A_NODE | (step->nodes > 1 ? MEET_BY_C10D : 0)));
    if (!farm_is_ruled_out(facts, out))
        farm_ask(facts, out, finding,
                 say(out, "put `--standalone` just after %s", torch->last_word));
    return finding;
}

/* The watcher sees one task, and takes the others to do the same unless something tells them
 * apart. A node's number tells only nodes apart, and so explains no surplus. */
static bool tasks_may_differ(const struct facts *facts, struct findings *out, bool is_alone)
{
    if (!facts->rendezvous)
        return facts->program->command->task_difference != NULL;
    out->wants |= WANT_FARM_SIGN | WANT_NODE_ID_USER;
    return facts->farm_sign || (is_alone && facts->node_id_user) ||
           facts->step->line.components != 1 || srunline_value(&facts->step->line, "--multi-prog");
}

static void check_torchrun_tasks(const struct facts *facts, struct findings *out)
{
    const bool has_started = facts->rendezvous && facts->rendezvous->has_workers;
    const struct torch *torch = has_started ? facts->program->torch : torchrun_of_every_task(facts);

    if (!torch || !torch->launcher || facts->step->is_batch)
        return;

    const bool is_alone = trains_alone(facts, torch);
    if (!(is_alone || has_surplus(facts, torch)) || tasks_may_differ(facts, out, is_alone))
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
    .when =
        "More tasks run torchrun on one endpoint than --nnodes lets into the group. The first "
        "to arrive train, and the rest exit 1.\n"
        "Or identical tasks run torchrun with no --nnodes, so that each does the whole training "
        "alone, or fails because another on its node has the port.",
    .action = "It warns, and changes nothing. It says nothing of an elastic job, whose launchers "
              "may be spares, or of separate runs that you ask for with --standalone, with "
              "--mpi=none, or with --nnodes=1 and one task on each node.",
    .cure = "Start one task on each node, and give the number of nodes in --nnodes. The workers of "
            "a node are counted by --nproc_per_node.",
    .evidence = "This was tested with real PyTorch on CPUs, over Gloo.",
};
