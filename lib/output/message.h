/* Findings as the user reads them. */
#ifndef HPCCHECK_MESSAGE_H
#define HPCCHECK_MESSAGE_H

#include "inspect/inspect.h"

/* Only this many of a step's nodes, from the first on, print warnings about their own state. */
enum {
    REPORTING_NODES = 8
};

/* "refused", "fixed" or "warning"; "none" for ACTION_OFF. */
const char *message_verb(enum action action);

/* One finding's lines. `step` may be NULL for a finding that changes nothing. */
void message_add(struct text *text, const struct policy *policy, const struct step *step,
                 const struct finding *finding);

/* What the finding's fix changes, in words; NULL if it has none. */
const char *message_change(struct arena *arena, const struct step *step,
                           const struct finding *finding);

/* Whether it is this node that prints the fix or warning. */
bool message_is_for_this_node(const struct inspection *inspection, const struct finding *finding);

/* This node's part of the step's fixes and warnings. */
const char *messages_of_findings(struct arena *arena, const struct inspection *inspection);

/* Its refusals. Whether this node prints them is settled later, between the nodes. */
const char *messages_of_refusal(struct arena *arena, const struct inspection *inspection);

/* One line for each error in the settings, and for words that the site forbids. */
const char *messages_about_policy(struct arena *arena, const struct policy *policy);

#endif
