#include "watch/watch.h"

#include "base/clock.h"

/* A runtime's own text about a failure passes through mpirun or a script first. */
enum {
    FAILURE_TEXT_MS = 300
};

static const char *copy_of(struct arena *arena, const char *string)
{
    return string ? text_copy(arena, string) : NULL;
}

static void log_as_program(struct watch *watch, const struct subject *subject)
{
    if (watch->logged.seen == SEEN_BEFORE_LAUNCH || watch->logged.seen == SEEN_WHILE_RUNNING)
        return;
    watch->logged =
        (struct logged_program){copy_of(watch->arena, subject->logged.path),
                                copy_of(watch->arena, subject->logged.runtime), SEEN_WHILE_RUNNING};
}

static void confirm(struct watch *watch, const struct subject *subject, struct suspicion suspicion)
{
    if (suspicions_have(&watch->confirmed, suspicion.finding.id))
        return;
    suspicion.is_old = watch->known_at_launch[suspicion.finding.id];
    suspicions_add(&watch->confirmed, &suspicion);
    watch->has_news = true;
    if (suspicion.evidence == EVIDENCE_FAILED)
        watch->print_after_us = clock_after_ms(FAILURE_TEXT_MS);
    watch->carrier = subject->must_carry_message && subject->seen.fate == FATE_RUNNING
                         ? subject->process.pid
                         : 0;
    if (subject->seen.caller != CALLER_IS_LAUNCHER)
        log_as_program(watch, subject);
}

/* Returns whether the subject is still worth following. */
static bool update(struct arena *scratch, struct watch *watch, struct subject *subject)
{
    subject_update(scratch, subject);
    for (size_t i = 0; i < subject->suspicions.count; i++)
        if (subject->suspicions.items[i].evidence > EVIDENCE_AGAINST)
            confirm(watch, subject, subject->suspicions.items[i]);
    if (subject->seen.progress == MPI_STARTED) {
        watch->saw_start = true;
        log_as_program(watch, subject);
    }
    return subject_awaits_evidence(subject) ||
           (subject->seen.fate == FATE_RUNNING && subject->seen.caller != CALLER_IS_LAUNCHER);
}

static bool is_suspect(const struct subject *subject)
{
    return subject_awaits_evidence(subject) && subject->seen.caller != CALLER_IS_LAUNCHER &&
           subject->seen.fate == FATE_RUNNING && subject->seen.progress != MPI_STARTED;
}

static void sample(struct arena *scratch, struct watch *watch, bool has_news)
{
    struct request request = watch->request;

    request.launch_mode = &watch->policy.mode;

    const struct inspection *inspection =
        sampler_look(scratch, &watch->sampler, &request, &watch->subjects.tree, has_news);
    for (size_t i = 0; inspection && i < inspection->findings.count; i++)
        confirm(watch, &(struct subject){.seen.caller = CALLER_IS_LAUNCHER},
                (struct suspicion){*inspection->findings.items[i], EVIDENCE_LASTED});
}

static void look_at_meeting(struct arena *scratch, struct watch *watch)
{
    const struct subject launcher =
        meeting_look(scratch, &watch->subjects.meeting, &watch->request);

    for (size_t i = 0; i < launcher.suspicions.count; i++)
        confirm(watch, &launcher, launcher.suspicions.items[i]);
}

void watch_look(struct arena *scratch, struct watch *watch, bool discovers, struct look *look)
{
    struct subjects *subjects = &watch->subjects;

    if (discovers) {
        subjects_discover(scratch, subjects, look);
        sample(scratch, watch, look->found_news);
    }
    look_at_meeting(scratch, watch);
    for (size_t i = subjects->count; i-- > 0;) {
        struct subject *subject = subjects->items[i];
        if (update(scratch, watch, subject)) {
            look->has_suspect |= is_suspect(subject);
            continue;
        }
        subjects->items[i] = subjects->items[--subjects->count];
        subject_free(subject);
    }
}

void watch_note_printed(struct watch *watch)
{
    for (size_t i = 0; i < watch->confirmed.count; i++)
        watch->confirmed.items[i].is_printed = true;
    watch->has_news = false;
}

static void note_subject(const struct watch *watch, const struct subject *subject,
                         struct notes *notes)
{
    for (size_t i = 0; i < subject->suspicions.count; i++) {
        struct suspicion open = subject->suspicions.items[i];
        open.is_old = watch->known_at_launch[open.finding.id];
        open.seen = subject->seen;
        if (open.evidence == EVIDENCE_AWAITED && open.seen.is_task)
            suspicions_add(&notes->open, &open);
    }
    if (!notes->suspect.runtime)
        notes->suspect = subject->logged;
}

bool watch_take_notes(struct arena *scratch, const struct watch *watch, struct notes *notes)
{
    const bool logs = watch->policy.settings->logs;

    *notes = (struct notes){watch->confirmed,
                            {scratch},
                            watch->logged,
                            .outcome_is_due = logs && (watch->owes_outcome ||
                                                       (watch->policy.settings->logs_all_steps &&
                                                        watch->logged.seen == SEEN_WHILE_RUNNING)),
                            .has_open_pmi_finding = watch->has_open_pmi_finding,
                            .saw_start = watch->saw_start};
    for (size_t i = 0; i < watch->subjects.count; i++)
        note_subject(watch, watch->subjects.items[i], notes);
    for (size_t i = 0; i < watch->deferred.count; i++)
        suspicions_add(&notes->open, &watch->deferred.items[i]);
    return notes->outcome_is_due || notes->confirmed.count > 0 || notes->open.count > 0;
}

bool watch_has_verdict(const struct watch *watch)
{
    for (size_t i = 0; i < watch->subjects.count; i++) {
        const struct subject *subject = watch->subjects.items[i];
        /* Another program that has loaded an MPI may never start it, and is not waited for. A
         * launcher is, since its ranks may yet fail inside MPI_Init. */
        if (subject_awaits_evidence(subject) &&
            (subject->seen.caller == CALLER_IS_LAUNCHER ||
             subject->seen.progress != MPI_NOT_STARTED || subject->seen.fate != FATE_RUNNING))
            return false;
    }
    return watch->saw_start || watch->confirmed.count > 0;
}

void watch_give_up(struct watch *watch)
{
    while (watch->subjects.count > 0)
        subject_free(watch->subjects.items[--watch->subjects.count]);
}
