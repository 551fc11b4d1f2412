#include "base/number.h"
#include "checks/check.h"
#include "node/node.h"
#include "runtime/gasnet.h"
#include "runtime/libraries.h"
#include "runtime/program.h"

/* The second threshold is lower because a task that has died has already released its own pages.
 * In a test that filled 64 MiB, 55 MiB were still in use. */
enum {
    NEARLY_FULL_PERCENT = 90,
    WAS_FULL_PERCENT = 75,
};

static bool is_filled(struct shm shm, unsigned percent)
{
    return shm.size > 0 && shm.used >= shm.size / 100 * percent;
}

static void check_shm_space(const struct facts *facts, struct findings *out)
{
    const struct shm shm = facts->node->shm;

    if (!(program_starts_mpi(facts->program) || facts->program->gasnet->conduit ||
          facts->program->libraries->nccl) ||
        !is_filled(shm, NEARLY_FULL_PERCENT))
        return;

    struct finding *finding =
        finding_add(out, ACTION_WARN, "/dev/shm on %s is nearly full", facts_node_name(facts));
    finding->found = say(out, "%s of %s are used before the step starts",
                         size_text(out->arena, shm.used), size_text(out->arena, shm.size));
    finding->result = "a rank that touches new shared memory would die of \"Bus error\"";
    finding_cure(out, finding, "remove your leftover files from /dev/shm there");
    finding_cure(out, finding, "ask the admins to clean it");
    finding->about_node = true;
}

void check_shm_space_after_sigbus(const char *node_name, struct shm shm, struct findings *out)
{
    if (!is_filled(shm, WAS_FULL_PERCENT))
        return;
    out->current = CHECK_SHM_SPACE;

    struct finding *finding = finding_add(
        out, ACTION_WARN, "a task on %s died of SIGBUS (\"Bus error\") with /dev/shm nearly full",
        node_name);
    finding->action = ACTION_WARN;
    finding->found = say(out, "/dev/shm holds %s, and %s were still used just after the task died",
                         size_text(out->arena, shm.size), size_text(out->arena, shm.used));
    finding->result =
        "no allocation failed, since shared memory gets its pages only on first touch; "
        "and no OOM kill came, since the file system filled up before the job's "
        "memory limit was reached";
    finding_cure(out, finding, "use smaller shared windows");
    finding_cure(out, finding, "spread the tasks over more nodes");
    finding_cure(out, finding, "ask the admins to enlarge /dev/shm");
    finding->about_node = true;
}

const struct check shm_space_check = {
    .id = "shm-space",
    .run = check_shm_space,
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
