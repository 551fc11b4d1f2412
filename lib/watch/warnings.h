/* Findings that are kept for later, with all their text, so that they outlive their inspection. */
#ifndef HPCCHECK_WARNINGS_H
#define HPCCHECK_WARNINGS_H

#include "policy/policy.h"
#include "watch/evidence.h"

struct warning {
    struct finding finding;
    /* The site's mode and the job's skips let the user see it, on this node. */
    bool is_for_user;
    /* It was printed or logged at launch, so its evidence counts only for the step's outcome. */
    bool is_old;
    /* How many tasks were meant to form one job. */
    uint32_t tasks;
    enum evidence evidence;
};

/* Start it as {.arena = arena}. */
struct warnings {
    struct arena *arena;
    struct warning *items;
    size_t count;
};

/* Adds a copy, whose text is in the list's arena. */
void warnings_add(struct warnings *list, const struct warning *warning);

bool warnings_have(const struct warnings *list, enum check_id id);

/* The finding as it is printed and logged, with what did happen as its result. */
struct finding warning_as_finding(struct arena *arena, const struct warning *warning);

/* Its lines, if it is for the user. */
void warning_add_message(struct text *text, const struct policy *policy,
                         const struct warning *warning);

#endif
