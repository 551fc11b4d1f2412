#include "rules/farm.h"

#include "rules/cure.h"
#include "slurm/cluster.h"
#include "slurm/step.h"

static bool chose_a_type(const struct facts *facts, struct findings *out)
{
    const struct step *step = facts->step;

    if (step->origin != ORIGIN_OUTER_STEP && step->origin != ORIGIN_UNKNOWN)
        return step->origin == ORIGIN_FLAG || step->origin == ORIGIN_VARIABLE;
    /* Only a choice can have led to another type than the default. */
    out->wants |= WANT_CLUSTER;
    return facts->cluster && facts->cluster->configured &&
           !text_is(facts->cluster->mpi_default, step->mpi);
}

static enum intent intent_without_signs(const struct facts *facts, struct findings *out)
{
    const enum tri asked_for_none = step_asked_for_none(facts->step);

    if (asked_for_none != TRI_NO)
        return asked_for_none == TRI_YES ? INTENT_FARM : INTENT_UNKNOWN;
    return chose_a_type(facts, out) ? INTENT_ONE_JOB : INTENT_PROBABLY_ONE_JOB;
}

bool farm_is_ruled_out(const struct facts *facts, struct findings *out)
{
    return intent_without_signs(facts, out) == INTENT_ONE_JOB;
}

enum intent farm_intent(const struct facts *facts, struct findings *out)
{
    const enum intent intent = intent_without_signs(facts, out);

    if (intent != INTENT_PROBABLY_ONE_JOB || facts->step->tasks < 2)
        return intent;
    out->wants |= WANT_FARM_SIGN;
    return facts->farm_sign ? INTENT_PERHAPS_FARM : intent;
}

const char *farm_choose_none(const struct facts *facts, const struct findings *out)
{
    return cure_srun_option(out, &facts->step->line, "--mpi", "none");
}

void farm_ask(const struct facts *facts, const struct findings *out, struct finding *finding,
              const char *as_separate_runs)
{
    if (finding->cure_count == 0)
        finding_cure(out, finding, cure_of_fix(facts, out, finding));
    finding->cures[0].condition = "if the tasks are one calculation";
    finding_cure_if(out, finding, "if they are separate runs", as_separate_runs);
}

const char *farm_ran_alone_text(const struct findings *out, const char *what_happened)
{
    return say(out,
               "MPI started without a PMI that fits, so %s; if the tasks are one calculation, its "
               "results are wrong",
               what_happened);
}

void farm_heed_sign(const struct facts *facts, const struct findings *out, struct finding *finding,
                    bool would_abort)
{
    const char *note = say(out, "%s, so the tasks may be meant as separate runs", facts->farm_sign);

    /* The tasks need not all run this program, and only the first is watched. */
    if (finding->symptom == SYMPTOM_SINGLETONS || finding->symptom == SYMPTOM_SINGLETONS_OR_ABORT)
        finding->result.in[TENSE_RUNNING] =
            farm_ran_alone_text(out, "the first task ran alone, as will any other that starts it");
    if (would_abort)
        finding->found = say(out, "%s; %s", finding->found, note);
    else
        finding_doubt(finding, note);
}

void farm_ask_unless_chosen(const struct facts *facts, struct findings *out,
                            struct finding *finding, const char *as_separate_runs, bool would_abort)
{
    const enum intent intent =
        finding->doubt ? intent_without_signs(facts, out) : farm_intent(facts, out);

    if (facts->step->tasks < 2 || intent == INTENT_ONE_JOB || intent == INTENT_FARM)
        return;
    farm_ask(facts, out, finding, as_separate_runs);
    if (intent == INTENT_UNKNOWN)
        finding_doubt(finding, "srun did not tell this node whether you asked for --mpi=none");
    if (intent == INTENT_PERHAPS_FARM)
        farm_heed_sign(facts, out, finding, would_abort);
}
