#include "rules/torchrun.h"

#include <string.h>

#include "base/env.h"
#include "base/quote.h"
#include "program/program.h"
#include "rules/cure.h"
#include "slurm/hostlist.h"
#include "slurm/step.h"

const struct torch *torchrun_of_every_task(const struct facts *facts)
{
    const struct step *step = facts->step;

    return facts->program->torch->launcher && facts->moment == MOMENT_BEFORE_LAUNCH &&
                   step->tasks > 1 && step->line.components == 1 &&
                   !srunline_value(&step->line, "--multi-prog")
               ? facts->program->torch
               : NULL;
}

struct strings torchrun_nodes(const struct facts *facts, const struct findings *out)
{
    const struct step *step = facts->step;

    return hostlist_expand(out->arena, env_value(step->env, step->is_batch || step->is_shell
                                                                ? "SLURM_JOB_NODELIST"
                                                                : "SLURM_STEP_NODELIST"));
}

bool torchrun_endpoint_is(const struct torch *torch, const char *node)
{
    return text_starts(torch->host, node) && strchr(".", torch->host[strlen(node)]);
}

const char *torchrun_setting_text(const struct findings *out, const struct torch *torch,
                                  enum torch_setting setting)
{
    const struct torch_value *value = &torch->values[setting];

    return value->given ? value->given : say(out, "the default %s=%s", value->option, value->text);
}

const char *torchrun_loopback_text(const struct facts *facts, const struct findings *out)
{
    const struct torch *torch = facts->program->torch;
    const struct torch_value *values = torch->values;

    if (torch->is_standalone)
        return say(out, "%s makes the endpoint localhost", values[TORCH_STANDALONE].given);
    if (values[torch->host_setting].given && *values[torch->host_setting].text)
        return say(out, "%s is the loopback address", values[torch->host_setting].given);

    const char *unused = program_variable(facts->program, "MASTER_ADDR")
                             ? say(out, " (%s does not read MASTER_ADDR)", torch->launcher)
                             : "";
    if (!torch->is_static && values[TORCH_ADDRESS].given)
        unused = say(out, " (c10d ignores %s)", values[TORCH_ADDRESS].given);
    return say(out, "without %s, the endpoint is %s%s", values[torch->host_setting].option,
               torch->host, unused);
}

const char *torchrun_cure_set(const struct findings *out, const struct torch *torch,
                              enum torch_setting setting, const char *value)
{
    const struct torch_value *old = &torch->values[setting];
    const char *wanted = say(out, "%s=%s", old->option, value);

    return old->source == TORCH_OPTION
               ? say(out, "replace %s with %s", old->given, wanted)
               : say(out, "put `%s` just after %s", wanted, torch->last_word);
}

static const char first_node_command[] = "$(scontrol show hostnames | head -n1)";

static const char *first_node(const struct facts *facts, const struct findings *out)
{
    const struct strings nodes = torchrun_nodes(facts, out);

    return nodes.count > 0 ? quote_word(out->arena, nodes.items[0]) : first_node_command;
}

static const char *leave_standalone(const struct findings *out, const struct torch *torch)
{
    const struct torch_value *value = &torch->values[TORCH_STANDALONE];

    if (!torch->is_standalone)
        return NULL;
    return value->source == TORCH_OPTION ? say(out, "remove %s", value->given)
                                         : say(out, "unset %s", value->variable);
}

const char *torchrun_cure_meet(const struct facts *facts, const struct findings *out, bool as_c10d)
{
    const struct torch *torch = facts->program->torch;
    const bool needs_c10d = as_c10d || torch->is_standalone;
    const enum torch_setting setting =
        needs_c10d && torch->values[TORCH_ENDPOINT].option ? TORCH_ENDPOINT : torch->host_setting;
    const char *host = first_node(facts, out);
    const char *cure = leave_standalone(out, torch);

    if (needs_c10d && !text_is(torch->values[TORCH_BACKEND].text, "c10d"))
        cure = cure_both(out, cure, torchrun_cure_set(out, torch, TORCH_BACKEND, "c10d"));
    if (cure && setting == torch->host_setting && text_is(torch->host, host))
        return cure;
    if (setting == TORCH_ENDPOINT)
        host = say(out, "%s:%d", host, torch->port > 0 ? torch->port : TORCH_C10D_PORT);
    return cure_both(out, cure, torchrun_cure_set(out, torch, setting, host));
}

void torchrun_add_endpoint_cures(const struct facts *facts, const struct findings *out,
                                 struct finding *finding)
{
    const char *first = first_node(facts, out);

    finding_cure(out, finding, torchrun_cure_meet(facts, out, false));
    if (first != first_node_command)
        finding_cure_if(out, finding, "in a job script",
                        say(out, "do the same with %s in place of %s", first_node_command, first));
}

const char *torchrun_cure_own_rank(const struct findings *out, const struct torch *torch)
{
    return say(out,
               "let each task's own shell give the rank, in single quotes: "
               "srun bash -c '... %s %s=$SLURM_PROCID ...'",
               torch->last_word, torch->values[TORCH_RANK].option);
}

const char *torchrun_cure_task_count(const struct facts *facts, const struct findings *out)
{
    const struct torch *torch = facts->program->torch;
    const struct step *step = facts->step;
    const char *nodes = say(out, "%" PRIu32, step->nodes);

    return cure_both(out,
                     step->tasks > step->nodes
                         ? cure_both(out, cure_srun_option(out, &step->line, "--ntasks", nodes),
                                     cure_srun_option(out, &step->line, "--ntasks-per-node", "1"))
                         : NULL,
                     step->nodes != torch->most ? torchrun_cure_set(out, torch, TORCH_NNODES, nodes)
                                                : NULL);
}

struct result torchrun_result(const char *before, const char *later)
{
    return (struct result){
        {[TENSE_BEFORE] = before, [TENSE_RUNNING] = later, [TENSE_FAILED] = later}};
}
