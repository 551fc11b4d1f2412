#include "base/env.h"
#include "process/rendezvous.h"
#include "program/program.h"
#include "rules/torchrun.h"
#include "rules/torchrun_cure.h"
#include "slurm/step.h"

static const char *arrivals_text(const struct findings *out, const struct torch *torch,
                                 const struct port_use *store)
{
    if (torch->port == 0 || !store->is_known)
        return "who has arrived cannot be seen";
    if (!store->is_listening)
        return say(out, "%s at %s:%u",
                   store->is_client ? "this launcher has reached the store"
                                    : "this launcher has reached no store",
                   torch->host, torch->port);
    return say(out, "%" PRIu32 " of %" PRIu32 " launchers %s reached the store on port %u, from %s",
               store->clients, torch->fewest, store->clients == 1 ? "has" : "have", torch->port,
               store->peers.count == 0
                   ? "this node alone"
                   : say(out, "this node and %s", strings_join(out->arena, store->peers, ", ")));
}

static bool endpoint_is_in_job(const struct facts *facts, const struct findings *out)
{
    const struct strings nodes = torchrun_nodes(facts, out);

    for (size_t i = 0; i < nodes.count; i++)
        if (torchrun_endpoint_is(facts->program->torch, nodes.items[i]))
            return true;
    return false;
}

/* Each of these adds its cures and returns the cause, if the facts show it. */
typedef const char *diagnosis(const struct facts *facts, struct findings *out,
                              struct finding *finding);

static const char *no_store(const struct facts *facts, struct findings *out,
                            struct finding *finding)
{
    const struct torch *torch = facts->program->torch;
    const struct port_use *store = &facts->rendezvous->store;
    const char *submit_host = env_value(facts->step->env, "SLURM_SUBMIT_HOST");

    if (!store->is_known || store->is_client || torch->is_loopback ||
        endpoint_is_in_job(facts, out))
        return NULL;
    finding_cure(out, finding, torchrun_cure(facts, out, MEET_ON_FIRST_NODE));
    if (submit_host && torchrun_endpoint_is(torch, submit_host))
        return say(out, "%s is where the job was submitted, and none of the step's nodes",
                   torch->host);
    return say(out, "%s is not the name of any of the step's nodes", torch->host);
}

static const char *no_srun(const struct facts *facts, struct findings *out, struct finding *finding)
{
    const struct torch *torch = facts->program->torch;
    const struct port_use *store = &facts->rendezvous->store;

    if (!(facts->step->is_batch || facts->step->is_shell) || store->peers.count > 0 ||
        (store->is_client && !store->is_listening) || torchrun_nodes(facts, out).count < 2)
        return NULL;
    finding_cure(out, finding,
                 say(out, "start the command with `srun --ntasks=%" PRIu32 " --ntasks-per-node=1`",
                     torch->fewest));
    return "it was started without srun, and so on this node only";
}

static const char *all_arrived(const struct facts *facts, struct findings *out,
                               struct finding *finding)
{
    const struct torch *torch = facts->program->torch;

    if (facts->rendezvous->store.clients < torch->fewest)
        return NULL;
    if (torch->is_static) {
        finding_cure(out, finding, torchrun_cure(facts, out, OWN_RANK));
        return say(out, "so they probably share a rank; this one has %s",
                   torchrun_setting_text(out, torch, TORCH_RANK));
    }
    finding_cure(out, finding, "give every task the same --rdzv_id, such as $SLURM_JOB_ID");
    return say(out, "so their IDs probably differ; this one's is %s", torch->values[TORCH_ID].text);
}

static const char *loopback(const struct facts *facts, struct findings *out,
                            struct finding *finding)
{
    if (!facts->program->torch->is_loopback || facts->step->nodes < 2 ||
        facts->rendezvous->store.peers.count > 0)
        return NULL;
    finding_cure(out, finding, torchrun_cure(facts, out, MEET_ON_FIRST_NODE));
    return torchrun_loopback_text(facts, out);
}

static const char *too_few(const struct facts *facts, struct findings *out, struct finding *finding)
{
    const struct torch *torch = facts->program->torch;
    const uint32_t tasks = facts->step->is_batch ? 1 : facts->step->tasks;

    /* With more arrivals than tasks, other steps take part. */
    if (tasks >= torch->fewest || facts->rendezvous->store.clients > tasks)
        return NULL;
    finding_cure(out, finding,
                 torchrun_cure_set(out, torch, TORCH_NNODES, say(out, "%" PRIu32, tasks)));
    finding_cure(out, finding,
                 say(out, "start %" PRIu32 " launchers, one on each node", torch->fewest));
    return say(out, "the step has only %" PRIu32 " task%s for %s", tasks, text_plural(tasks),
               torchrun_setting_text(out, torch, TORCH_NNODES));
}

static bool may_be_spare(const struct facts *facts)
{
    const struct torch *torch = facts->program->torch;
    const struct port_use *store = &facts->rendezvous->store;

    return !torch->is_static && (torch->is_elastic || facts->step->tasks > torch->most) &&
           (!store->is_known || store->clients >= torch->fewest ||
            (store->is_client && !store->is_listening));
}

static void check_torchrun_wait(const struct facts *facts, struct findings *out)
{
    static diagnosis *const diagnoses[] = {no_store, all_arrived, no_srun, loopback, too_few};
    const struct torch *torch = facts->program->torch;
    const char *cause = NULL;

    if (!facts->rendezvous || facts->rendezvous->has_workers || !torch->launcher ||
        torch->fewest < 2 || may_be_spare(facts))
        return;

    struct finding *finding = finding_add(out, ACTION_WARN, "%s on %s has no workers after %d s",
                                          torch->launcher, facts_node_name(facts), OVERDUE_SECONDS);
    for (size_t i = 0; i < COUNT_OF(diagnoses) && !cause; i++)
        cause = diagnoses[i](facts, out, finding);
    finding->found = arrivals_text(out, torch, &facts->rendezvous->store);
    if (cause)
        finding->found = say(out, "%s; %s", finding->found, cause);
    else
        finding_cure(out, finding,
                     "look for the other launchers' errors, and see that all have one endpoint");
    finding->result =
        torchrun_result(NULL, "nothing trains, and the job holds its nodes until the rendezvous "
                              "times out, by default within 30 minutes");
    if (facts->rendezvous->store.clients < torch->fewest)
        finding_doubt(finding, "a launcher that is late, or in another step or job, may yet come");
}

const struct check torchrun_wait_check = {
    .id = "torchrun-wait",
    .run = check_torchrun_wait,
    .any_program = true,
    .symptom = SYMPTOM_RENDEZVOUS,
    .summary = "torchrun has waited a minute for its other launchers.",
    .when = "torchrun or accelerate launch runs in a batch script or in a step's first task, also "
            "behind a script or in a container. It has been at its rendezvous for 60 seconds, and "
            "has started no worker. The time that Python takes to load does not count.",
    .action = "It warns, and says which launchers have reached the store. It names the cause if "
              "the facts show one: no srun, too few tasks, an endpoint that is the loopback "
              "address or outside the step, a shared rank, or IDs that differ.\n"
              "If it has not spoken by then, it explains a time-out from what the job has printed.",
    .cure = "Start one launcher on each node with srun, all with the same --nnodes and --rdzv_id, "
            "and with the first node as their endpoint.",
    .evidence = "This was tested with real PyTorch on CPUs, over Gloo, between network namespaces.",
};
