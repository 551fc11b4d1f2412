#include "rules/torchrun_cure.h"

#include "base/quote.h"
#include "program/program.h"
#include "rules/cure.h"
#include "rules/torchrun.h"
#include "slurm/step.h"

/* The edits of one cure. Options that are new come last, as one edit. */
struct edits {
    const struct findings *out;
    const struct torch *torch;
    const char *changes;
    struct strings new_options;
    bool names_node;
};

static void add_change(struct edits *edits, const char *change)
{
    edits->changes = cure_both(edits->out, edits->changes, change);
}

static void set_option(struct edits *edits, enum torch_setting setting, const char *value)
{
    const struct torch_value *old = &edits->torch->values[setting];
    const char *wanted = say(edits->out, "%s=%s", old->option, value);

    edits->names_node |= setting == TORCH_ENDPOINT || setting == TORCH_ADDRESS;
    if (old->source == TORCH_OPTION)
        add_change(edits, say(edits->out, "replace %s with %s", old->given, wanted));
    else
        strings_add(edits->out->arena, &edits->new_options, wanted);
}

static const char *edits_text(struct edits edits)
{
    if (edits.new_options.count > 0)
        add_change(&edits, say(edits.out, "put `%s` just after %s",
                               strings_join(edits.out->arena, edits.new_options, " "),
                               edits.torch->last_word));
    return edits.changes;
}

const char *torchrun_cure_set(const struct findings *out, const struct torch *torch,
                              enum torch_setting setting, const char *value)
{
    struct edits edits = {out, torch};

    set_option(&edits, setting, value);
    return edits_text(edits);
}

static const char first_node_command[] = "$(scontrol show hostnames | head -n1)";

static const char *first_node(const struct facts *facts, const struct findings *out)
{
    const struct strings nodes = torchrun_nodes(facts, out);

    return nodes.count > 0 ? quote_word(out->arena, nodes.items[0]) : first_node_command;
}

static void match_tasks_to_nodes(struct edits *edits, const struct step *step)
{
    const char *nodes = say(edits->out, "%" PRIu32, step->nodes);

    if (step->tasks > step->nodes) {
        add_change(edits, cure_srun_option(edits->out, &step->line, "--ntasks", nodes));
        add_change(edits, cure_srun_option(edits->out, &step->line, "--ntasks-per-node", "1"));
    }
    if (step->nodes != edits->torch->most)
        set_option(edits, TORCH_NNODES, nodes);
}

static void meet_on(struct edits *edits, const char *host, bool as_c10d)
{
    const struct torch *torch = edits->torch;
    const struct torch_value *standalone = &torch->values[TORCH_STANDALONE];

    if (torch->is_standalone)
        add_change(edits, standalone->source == TORCH_OPTION
                              ? say(edits->out, "remove %s", standalone->given)
                              : say(edits->out, "unset %s", standalone->variable));
    if (as_c10d && !text_is(torch->values[TORCH_BACKEND].text, "c10d"))
        set_option(edits, TORCH_BACKEND, "c10d");
    if (torch->host_setting == TORCH_ENDPOINT || (as_c10d && torch->values[TORCH_ENDPOINT].option))
        set_option(edits, TORCH_ENDPOINT,
                   say(edits->out, "%s:%d", host, torch->port > 0 ? torch->port : TORCH_C10D_PORT));
    else if (!as_c10d || !text_is(torch->host, host))
        set_option(edits, TORCH_ADDRESS, host);
}

const char *torchrun_cure(const struct facts *facts, const struct findings *out, unsigned changes)
{
    const struct torch *torch = facts->program->torch;
    const char *first = first_node(facts, out);
    struct edits edits = {out, torch};

    if (changes & ONE_TASK_A_NODE)
        match_tasks_to_nodes(&edits, facts->step);
    if (changes & (MEET_ON_FIRST_NODE | MEET_BY_C10D))
        meet_on(&edits, first, (changes & MEET_BY_C10D) || torch->is_standalone);
    if (changes & OWN_RANK)
        add_change(&edits, say(out,
                               "let each task's own shell give the rank, in single quotes: "
                               "srun bash -c '... %s %s=$SLURM_PROCID ...'",
                               torch->launcher, torch->values[TORCH_RANK].option));
    /* The next job may get other nodes. */
    return edits.names_node && first != first_node_command
               ? say(out, "%s; in a job script, write %s for %s", edits_text(edits),
                     first_node_command, first)
               : edits_text(edits);
}
