/* Explains a "Bus error" that a full /dev/shm has caused. This runs as root, and reads no file. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "launch.h"
#include "output.h"
#include "output/message.h"
#include "output/record.h"

struct death {
    const struct launch *launch;
    spank_t spank;
    struct shm shm;
};

/* Slurm sets SLURMD_NODENAME only in the tasks' own copies of the environment. */
static const char *own_name(struct arena *arena, const struct step *step)
{
    enum {
        NAME_BYTES = 256
    };
    char *name = arena_alloc(arena, NAME_BYTES);

    if (getenv("SLURMD_NODENAME"))
        return getenv("SLURMD_NODENAME");
    return gethostname(name, NAME_BYTES - 1) == 0 ? name : step->node_name;
}

static void explain(struct arena *arena, void *context)
{
    const struct death *death = context;
    const struct launch *launch = death->launch;
    struct step step = launch_step(arena, launch, death->spank);
    struct text text = {.arena = arena};

    step.node_name = own_name(arena, &step);
    spank_get_item(death->spank, S_JOB_NODEID, &step.node_index);

    struct inspection inspection = {
        .step = &step,
        .policy =
            policy_for(arena, launch->settings, &launch->job_options, &step, (struct strings){0}),
        .findings.arena = arena,
    };
    check_shm_space_after_sigbus(step.node_name ? step.node_name : "this node", death->shm,
                                 &inspection.findings);
    if (inspection.findings.count == 0)
        return;

    struct finding *finding = inspection.findings.items[0];
    if (launch->board->on_sigbus != SIGBUS_PRINT)
        finding->action = ACTION_OFF;
    output_own_record(launch->settings, record_make(arena, &inspection, RECORD_NODE, 0, NULL));
    if (finding->action == ACTION_OFF)
        return;
    message_add(&text, &inspection.policy, NULL, finding);
    /* Any node may be the only one, so each speaks; but only the first few at length. */
    const size_t length =
        step.node_index < SPEAKING_NODES ? text.length - 1 : strcspn(text.data, "\n");
    slurm_spank_log("%.*s", (int)length, text.data);
}

void sigbus_explain(const struct launch *launch, spank_t spank)
{
    struct node node = {.root = "/"};

    node_read_shm(&node);

    struct death death = {launch, spank, node.shm};
    arena_run(explain, &death);
}
