#include "watch/exit_cases.h"

#include <string.h>

/* The cases that are for any exit status: one for each ending. */
enum {
    GENERAL_CASES = ENDING_CANCELLED + 1
};

/* The warnings for which a failure of the task would be the evidence. */
static struct warnings awaiting_failure(struct arena *arena, const struct watch *watch)
{
    struct warnings list = {.arena = arena};

    for (size_t i = 0; i < watch->subjects.count; i++) {
        const struct subject *subject = watch->subjects.items[i];
        for (size_t j = 0; j < subject->suspicions.count; j++) {
            struct warning warning = subject->suspicions.items[j];
            if (warning.evidence != EVIDENCE_AWAITED ||
                !evidence_is_task_failure(&warning.finding, &subject->seen))
                continue;
            warning.evidence = EVIDENCE_FAILED;
            warning.is_old = watch->known_at_launch[warning.finding.id];
            warnings_add(&list, &warning);
        }
    }
    for (size_t i = 0; i < watch->deferred.count; i++)
        warnings_add(&list, &watch->deferred.items[i]);
    return list;
}

/* An MPI that lacks a PMI, has started, and has not made its task fail, ran alone. This is known
 * only from the task's ending if the process's own status could not be read. */
static void add_if_ran_alone(const struct watch *watch, struct warnings *list)
{
    for (size_t i = 0; i < watch->subjects.count; i++) {
        const struct subject *subject = watch->subjects.items[i];
        struct observation seen = subject->seen;
        seen.fate = FATE_SUCCEEDED;
        for (size_t j = 0; j < subject->suspicions.count; j++) {
            struct warning warning = subject->suspicions.items[j];
            if (warning.evidence != EVIDENCE_AWAITED ||
                subject->process.pid != watch->subjects.tree.root)
                continue;
            warning.evidence = evidence_for(&warning.finding, &seen);
            warning.is_old = watch->known_at_launch[warning.finding.id];
            if (warning.evidence == EVIDENCE_RAN_ALONE && !warnings_have(list, warning.finding.id))
                warnings_add(list, &warning);
        }
    }
}

/* All that is borne out if the tasks end so. Those that the watcher has confirmed come first. */
static struct warnings warnings_for(struct arena *arena, const struct watch *watch,
                                    const struct exit_case *ending, const struct warnings *awaiting)
{
    struct warnings list = {.arena = arena};

    for (size_t i = 0; i < watch->confirmed.count; i++)
        warnings_add(&list, &watch->confirmed.items[i]);
    if (ending->ending == ENDING_SUCCESS)
        add_if_ran_alone(watch, &list);
    for (size_t i = 0; i < awaiting->count && ending->ending == ENDING_FAILURE; i++) {
        const struct finding *finding = &awaiting->items[i].finding;
        if ((finding->failure_status == 0 || finding->failure_status == ending->status) &&
            !warnings_have(&list, finding->id))
            warnings_add(&list, &awaiting->items[i]);
    }
    return list;
}

static bool has_evidence(const struct warnings *list, enum evidence evidence)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i].evidence == evidence)
            return true;
    return false;
}

static enum step_outcome outcome_of(const struct watch *watch, enum ending ending,
                                    const struct warnings *list)
{
    /* A script may exit 0 after its program has failed. */
    if (ending == ENDING_FAILURE || has_evidence(list, EVIDENCE_FAILED))
        return STEP_FAILED;
    if (ending == ENDING_CANCELLED)
        return STEP_UNKNOWN;
    if (has_evidence(list, EVIDENCE_RAN_ALONE))
        return STEP_SINGLETONS;
    return watch->has_open_pmi_finding && !watch->saw_mpi ? STEP_UNKNOWN : STEP_SUCCEEDED;
}

static bool logs_outcome(const struct watch *watch)
{
    return watch->has_open_finding ||
           (watch->policy.settings->logs_all_steps && watch->logged.seen == SEEN_WHILE_RUNNING);
}

/* A failure that nothing else has shown makes the process that it explains the step's program. */
static struct logged_program program_for(const struct watch *watch, const struct warnings *list)
{
    for (size_t i = 0; i < watch->subjects.count && list->count > 0 && !watch->logged.runtime; i++)
        if (watch->subjects.items[i]->logged.runtime)
            return watch->subjects.items[i]->logged;
    return watch->logged;
}

static const char *record_for(struct arena *arena, const struct watch *watch, enum ending ending,
                              const struct warnings *list)
{
    struct outcome_record record = {watch->request.step,
                                    &watch->policy,
                                    program_for(watch, list),
                                    ending,
                                    outcome_of(watch, ending, list),
                                    {.arena = arena}};
    struct findings *findings = &record.findings;

    findings->items = arena_array(arena, list->count, sizeof(struct finding *));
    for (size_t i = 0; i < list->count; i++) {
        if (list->items[i].is_old)
            continue;
        findings->items[findings->count] = arena_alloc(arena, sizeof(struct finding));
        *findings->items[findings->count++] = warning_as_finding(arena, &list->items[i]);
    }
    return findings->count > 0 || logs_outcome(watch) ? record_of_outcome(arena, &record) : NULL;
}

/* The first byte goes last, so that a writer that is killed leaves no text rather than a part. */
static void store(char *place, const char *text)
{
    place[0] = '\0';
    if (!text || !*text || strlen(text) >= EXIT_TEXT_BYTES)
        return;
    atomic_thread_fence(memory_order_seq_cst);
    memcpy(place + 1, text + 1, strlen(text));
    atomic_thread_fence(memory_order_seq_cst);
    place[0] = text[0];
}

static void write_case(struct arena *arena, const struct watch *watch,
                       const struct warnings *awaiting, struct exit_case *ending)
{
    const struct warnings list = warnings_for(arena, watch, ending, awaiting);
    struct text message = {.arena = arena};

    for (size_t i = watch->printed; i < list.count; i++) {
        struct text one = {.arena = arena};
        warning_add_message(&one, &watch->policy, &list.items[i]);
        if (message.length + one.length < EXIT_TEXT_BYTES)
            text_add(&message, text_string(&one));
    }
    store(ending->message, text_string(&message));
    store(ending->record, record_for(arena, watch, ending->ending, &list));
}

bool exit_cases_are_due(const struct watch *watch)
{
    for (size_t i = 0; i < watch->subjects.count; i++)
        if (subject_awaits_evidence(watch->subjects.items[i]))
            return true;
    return watch->deferred.count > 0 || watch->confirmed.count > 0 || logs_outcome(watch);
}

static uint64_t mix(uint64_t state, uint64_t value)
{
    /* FNV-1a's prime. */
    return (state ^ value) * UINT64_C(0x100000001b3);
}

uint64_t exit_cases_state(const struct watch *watch)
{
    uint64_t state = mix(mix(mix(1, watch->saw_mpi), watch->confirmed.count), watch->printed);

    for (size_t i = 0; i < watch->subjects.count; i++) {
        const struct subject *subject = watch->subjects.items[i];
        for (size_t j = 0; j < subject->suspicions.count; j++) {
            const struct warning *suspicion = &subject->suspicions.items[j];
            state = mix(mix(state, (uint64_t)subject->process.pid), suspicion->evidence);
            state = mix(state, evidence_is_task_failure(&suspicion->finding, &subject->seen));
        }
    }
    return state;
}

static bool has_case_for(const struct exit_report *report, uint32_t count, uint8_t status)
{
    for (uint32_t i = 0; i < count; i++)
        if (report->cases[i].status == status)
            return true;
    return false;
}

void exit_cases_write(struct arena *scratch, const struct watch *watch, struct exit_report *report)
{
    const struct warnings awaiting = awaiting_failure(scratch, watch);
    uint32_t count = 0;

    if (!exit_cases_are_due(watch)) {
        report->case_count = 0;
        return;
    }
    for (size_t i = 0; i < awaiting.count && count < EXIT_CASES - GENERAL_CASES; i++) {
        const uint8_t status = awaiting.items[i].finding.failure_status;
        if (status == 0 || has_case_for(report, count, status))
            continue;
        report->cases[count].ending = ENDING_FAILURE;
        report->cases[count++].status = status;
    }
    for (enum ending ending = ENDING_SUCCESS; ending <= ENDING_CANCELLED; ending++) {
        report->cases[count].ending = ending;
        report->cases[count++].status = 0;
    }
    for (uint32_t i = 0; i < count; i++)
        write_case(scratch, watch, &awaiting, &report->cases[i]);
    report->case_count = count;
}
