/* What is kept of a step after its launch: findings with their evidence so far, and what was seen.
 * The watcher encodes these notes, and the inspector that runs after the tasks decodes them. */
#ifndef HPCCHECK_NOTES_H
#define HPCCHECK_NOTES_H

#include "output/record.h"
#include "watch/evidence.h"

struct suspicion {
    /* Its action is ACTION_WARN if this node is to tell the user, once it is borne out. */
    struct finding finding;
    enum evidence evidence;
    /* It was printed or logged at launch, so its evidence counts only for the step's outcome. */
    bool is_old;
    bool is_printed;
    /* What its process had done when it was last seen. */
    struct observation seen;
};

/* Start it as {.arena = arena}. */
struct suspicions {
    struct arena *arena;
    struct suspicion *items;
    size_t count;
};

struct notes {
    /* Those that were borne out while the step ran, and those for which its end may do that. */
    struct suspicions confirmed;
    struct suspicions open;
    /* The step's program; and the one that takes its place if an open suspicion is borne out. */
    struct logged_program logged;
    struct logged_program suspect;
    /* The site wants the outcome logged, whatever it is. */
    bool outcome_is_due;
    /* The launch had a finding about PMI that was neither refused nor fixed. */
    bool has_open_pmi_finding;
    bool saw_start;
};

/* Adds a copy, whose text is in the list's arena. */
void suspicions_add(struct suspicions *list, const struct suspicion *suspicion);

bool suspicions_have(const struct suspicions *list, enum check_id id);

/* Its finding, in the tense of its evidence. */
struct finding suspicion_finding(const struct suspicion *suspicion);

/* The lines of those that are for the user and have not been printed. */
const char *suspicions_message(struct arena *arena, const struct policy *policy,
                               const struct suspicions *list);

struct text notes_encode(struct arena *arena, const struct notes *notes);

/* False if the bytes are malformed. The notes' strings point into them. */
bool notes_decode(struct arena *arena, const char *bytes, size_t size, struct notes *notes);

#endif
