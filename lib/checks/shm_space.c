#include "base/number.h"
#include "node/node.h"
#include "program/program.h"
#include "rules/check.h"
#include "slurm/dead_task.h"

enum {
    NEARLY_FULL_PERCENT = 90
};

static void check_shm_space(const struct facts *facts, struct findings *out)
{
    const struct shm shm = facts->node->shm;

    if (!(program_starts_mpi(facts->program) || program_has(facts->program, USES_DEV_SHM)) ||
        shm.size == 0 || shm.used < shm.size / 100 * NEARLY_FULL_PERCENT)
        return;

    struct finding *finding =
        finding_add(out, ACTION_WARN, "/dev/shm on %s is nearly full", facts_node_name(facts));
    finding->found = say(out, "%s of %s are used before the step starts",
                         size_text(out->arena, shm.used), size_text(out->arena, shm.size));
    finding->result =
        result_would(out, "a rank that touches new shared memory", "die of \"Bus error\"");
    finding_cure(out, finding, "remove your leftover files from /dev/shm there");
    finding_cure(out, finding, "ask the admins to clean it");
}

static void explain_sigbus(const struct facts *facts, struct findings *out)
{
    const struct shm shm = facts->dead_task->shm;

    if (!dead_task_filled_shm(facts->dead_task))
        return;

    struct finding *finding = finding_add(
        out, ACTION_WARN, "a task on %s died of SIGBUS (\"Bus error\") with /dev/shm nearly full",
        facts_node_name(facts));
    finding->found = say(out, "/dev/shm holds %s, and %s were still used just after the task died",
                         size_text(out->arena, shm.size), size_text(out->arena, shm.used));
    finding->result = result_is(
        out, "no allocation failed, since shared memory gets its pages only on first touch; "
             "and no OOM kill came, since the file system filled up before the job's "
             "memory limit was reached");
    finding_cure(out, finding, "use smaller shared windows");
    finding_cure(out, finding, "spread the tasks over more nodes");
    finding_cure(out, finding, "ask the admins to enlarge /dev/shm");
}

const struct check shm_space_check = {
    .id = "shm-space",
    .run = check_shm_space,
    .after_death = explain_sigbus,
    .scope = SCOPE_NODE,
    .summary = "/dev/shm is nearly full.",
    .when = "The ranks on one node exchange data through files in /dev/shm. If it fills up, a rank "
            "that touches new shared memory dies of SIGBUS (\"Bus error\"). This finding appears "
            "if /dev/shm is at least 90% full before a parallel program starts, or at least 75% "
            "full just after a task has died of SIGBUS. The second figure is lower because the "
            "dead task has already released its own share.",
    .action =
        "It warns before the launch, or explains the failure afterwards. It never deletes a file.",
    .cure = "Remove your leftover files from /dev/shm on that node. If the program fills it by "
            "itself, use smaller shared-memory windows or more nodes, or ask the administrators to "
            "enlarge /dev/shm.",
    .evidence = "This was tested with real MPICH on a /dev/shm of 64 MiB.",
};
