#include "watch/notes.h"

#include "output/message.h"
#include "wire/stream.h"

#define TRANSFER_ENUM(stream, field, last) ((field) = transfer_enum(stream, field, last))

static unsigned transfer_enum(struct stream *stream, unsigned value, unsigned last)
{
    return (unsigned)transfer_number(stream, value, last);
}

static int64_t transfer_ms(struct stream *stream, int64_t ms)
{
    return (int64_t)transfer_number(stream, (uint64_t)ms, INT64_MAX);
}

/* For a string that every finding has. */
static const char *transfer_text(struct stream *stream, const char *text)
{
    text = transfer_string(stream, text);
    return text ? text : "";
}

/* It is too late for its fix, so that is left out. */
static void transfer_finding(struct stream *stream, struct finding *finding)
{
    const struct cure *given = finding->cures;

    TRANSFER_ENUM(stream, finding->id, CHECK_COUNT - 1);
    TRANSFER_ENUM(stream, finding->action, ACTION_WARN);
    TRANSFER_ENUM(stream, finding->scope, SCOPE_NODE);
    TRANSFER_ENUM(stream, finding->speaks, SPEAKS_NEVER);
    TRANSFER_ENUM(stream, finding->symptom, SYMPTOM_COUNT - 1);
    finding->failure_status = (uint8_t)transfer_number(stream, finding->failure_status, UINT8_MAX);
    finding->doubt = transfer_string(stream, finding->doubt);
    finding->missing_library = transfer_string(stream, finding->missing_library);
    finding->title = transfer_text(stream, finding->title);
    finding->found = transfer_string(stream, finding->found);
    for (enum tense tense = 0; tense < TENSE_COUNT; tense++)
        finding->result.in[tense] = transfer_string(stream, finding->result.in[tense]);
    finding->cure_count = transfer_count(stream, finding->cure_count);
    finding->cures = arena_array(stream->arena, finding->cure_count, sizeof *finding->cures);
    for (size_t i = 0; i < finding->cure_count; i++) {
        finding->cures[i].condition = transfer_string(stream, given ? given[i].condition : NULL);
        finding->cures[i].text = transfer_text(stream, given ? given[i].text : NULL);
    }
}

static void transfer_observation(struct stream *stream, struct observation *seen)
{
    TRANSFER_ENUM(stream, seen->caller, CALLER_IS_LAUNCHER);
    TRANSFER_ENUM(stream, seen->progress, MPI_STARTED);
    seen->watched_ms = transfer_ms(stream, seen->watched_ms);
    seen->started_ms = transfer_ms(stream, seen->started_ms);
    seen->is_task = transfer_bool(stream, seen->is_task);
    seen->may_load_pmi = transfer_bool(stream, seen->may_load_pmi);
    seen->has_loaded_pmi = transfer_bool(stream, seen->has_loaded_pmi);
    seen->connections.leave_node = transfer_bool(stream, seen->connections.leave_node);
    seen->connections.went_astray = transfer_bool(stream, seen->connections.went_astray);
}

static struct suspicion transfer_suspicion(struct stream *stream, struct suspicion suspicion)
{
    transfer_finding(stream, &suspicion.finding);
    TRANSFER_ENUM(stream, suspicion.evidence, EVIDENCE_FAILED);
    suspicion.is_old = transfer_bool(stream, suspicion.is_old);
    suspicion.is_printed = transfer_bool(stream, suspicion.is_printed);
    transfer_observation(stream, &suspicion.seen);
    return suspicion;
}

static void append(struct suspicions *list, struct suspicion suspicion)
{
    list->items = arena_grow(list->arena, list->items, list->count, sizeof *list->items);
    list->items[list->count++] = suspicion;
}

static struct suspicions transfer_suspicions(struct stream *stream, struct suspicions given)
{
    const size_t count = transfer_count(stream, given.count);
    struct suspicions list = {stream->arena};

    for (size_t i = 0; i < count && !stream->malformed; i++)
        append(&list,
               transfer_suspicion(stream, given.items ? given.items[i] : (struct suspicion){0}));
    return list;
}

static void transfer_program(struct stream *stream, struct logged_program *program)
{
    program->path = transfer_string(stream, program->path);
    program->runtime = transfer_string(stream, program->runtime);
    TRANSFER_ENUM(stream, program->seen, SEEN_UNKNOWN);
    TRANSFER_ENUM(stream, program->unseen, UNKNOWN_LIMIT);
}

static struct notes transfer_notes(struct stream *stream, struct notes notes)
{
    notes.confirmed = transfer_suspicions(stream, notes.confirmed);
    notes.open = transfer_suspicions(stream, notes.open);
    transfer_program(stream, &notes.logged);
    transfer_program(stream, &notes.suspect);
    notes.outcome_is_due = transfer_bool(stream, notes.outcome_is_due);
    notes.has_open_pmi_finding = transfer_bool(stream, notes.has_open_pmi_finding);
    notes.saw_start = transfer_bool(stream, notes.saw_start);
    return notes;
}

struct text notes_encode(struct arena *arena, const struct notes *notes)
{
    struct text output = {.arena = arena};

    transfer_notes(&(struct stream){arena, &output}, *notes);
    return output;
}

bool notes_decode(struct arena *arena, const char *bytes, size_t size, struct notes *notes)
{
    struct stream stream = {arena, .input = bytes, .left = size};

    *notes = transfer_notes(&stream, (struct notes){0});
    return !stream.malformed && stream.left == 0;
}

/* Encoding it and decoding it again copies all its text. */
void suspicions_add(struct suspicions *list, const struct suspicion *suspicion)
{
    struct text bytes = {.arena = list->arena};

    transfer_suspicion(&(struct stream){list->arena, &bytes}, *suspicion);
    append(list, transfer_suspicion(
                     &(struct stream){list->arena, .input = bytes.data, .left = bytes.length},
                     (struct suspicion){0}));
}

bool suspicions_have(const struct suspicions *list, enum check_id id)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i].finding.id == id)
            return true;
    return false;
}

struct finding suspicion_finding(const struct suspicion *suspicion)
{
    struct finding finding = suspicion->finding;

    finding.proposed = ACTION_WARN;
    finding.tense = suspicion->evidence == EVIDENCE_FAILED ? TENSE_FAILED : TENSE_RUNNING;
    /* Its check has worded it for just this moment. */
    if (suspicion->evidence == EVIDENCE_LASTED)
        finding.tense = TENSE_BEFORE;
    return finding;
}

const char *suspicions_message(struct arena *arena, const struct policy *policy,
                               const struct suspicions *list)
{
    struct text text = {.arena = arena};

    for (size_t i = 0; i < list->count; i++) {
        const struct finding finding = suspicion_finding(&list->items[i]);
        if (finding.action == ACTION_WARN && !list->items[i].is_old && !list->items[i].is_printed)
            message_add(&text, policy, NULL, &finding);
    }
    return text_string(&text);
}
