#include "watch/conclusion.h"

static enum ending ending_of(int wait_status)
{
    if (status_is_cancellation(wait_status))
        return ENDING_CANCELLED;
    return wait_status == 0 ? ENDING_SUCCESS : ENDING_FAILURE;
}

static enum evidence evidence_of_end(struct suspicion open, int wait_status)
{
    const enum ending ending = ending_of(wait_status);

    if (ending == ENDING_CANCELLED)
        return EVIDENCE_AGAINST;
    open.seen.fate = ending == ENDING_SUCCESS ? FATE_SUCCEEDED : FATE_FAILED;
    open.seen.exit_status = WIFEXITED(wait_status) ? (uint8_t)WEXITSTATUS(wait_status) : 0;
    return evidence_for(&open.finding, &open.seen);
}

static bool has_evidence(const struct suspicions *list, enum evidence evidence)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i].evidence == evidence)
            return true;
    return false;
}

static enum step_outcome outcome_of(const struct notes *notes, enum ending ending)
{
    /* A script may exit 0 after its program has failed. */
    if (ending == ENDING_FAILURE || has_evidence(&notes->confirmed, EVIDENCE_FAILED))
        return STEP_FAILED;
    if (ending == ENDING_CANCELLED)
        return STEP_UNKNOWN;
    if (has_evidence(&notes->confirmed, EVIDENCE_RAN_ALONE))
        return STEP_SINGLETONS;
    return notes->has_open_pmi_finding && !notes->saw_start ? STEP_UNKNOWN : STEP_SUCCEEDED;
}

static struct findings new_findings(struct arena *arena, const struct suspicions *list)
{
    struct findings findings = {arena, arena_array(arena, list->count, sizeof(struct finding *))};

    for (size_t i = 0; i < list->count; i++) {
        if (list->items[i].is_old)
            continue;
        findings.items[findings.count] = arena_alloc(arena, sizeof(struct finding));
        *findings.items[findings.count++] = suspicion_finding(&list->items[i]);
    }
    return findings;
}

struct conclusion conclusion_of(struct arena *arena, const struct step *step,
                                const struct policy *policy, struct notes notes, int wait_status)
{
    const enum ending ending = ending_of(wait_status);

    for (size_t i = 0; i < notes.open.count; i++) {
        struct suspicion open = notes.open.items[i];
        open.evidence = evidence_of_end(open, wait_status);
        if (open.evidence > EVIDENCE_AGAINST && !suspicions_have(&notes.confirmed, open.finding.id))
            suspicions_add(&notes.confirmed, &open);
    }
    if (notes.confirmed.count > 0 && !notes.logged.runtime && notes.suspect.runtime)
        notes.logged = notes.suspect;

    const struct outcome_record record = {step,
                                          policy,
                                          notes.logged,
                                          ending,
                                          outcome_of(&notes, ending),
                                          new_findings(arena, &notes.confirmed)};
    return (struct conclusion){suspicions_message(arena, policy, &notes.confirmed),
                               record.findings.count > 0 || notes.outcome_is_due
                                   ? record_of_outcome(arena, &record)
                                   : NULL};
}
