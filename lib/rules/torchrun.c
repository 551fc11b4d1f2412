#include "rules/torchrun.h"

#include <string.h>

#include "base/env.h"
#include "program/program.h"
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

struct result torchrun_result(const char *before, const char *later)
{
    return (struct result){
        {[TENSE_BEFORE] = before, [TENSE_RUNNING] = later, [TENSE_FAILED] = later}};
}
