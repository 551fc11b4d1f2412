/* Findings that rest on what a job has printed. */
#ifndef HPCCHECK_PRINTED_H
#define HPCCHECK_PRINTED_H

#include "printed/causes.h"
#include "rules/check.h"

/* The line that explains the output and has the running check's ID, or NULL. */
const struct printed_line *printed_line_of(const struct facts *facts, const struct findings *out);

/* A finding with the catalogue's cause, that quotes the line. It gets the catalogue's cure unless
 * the check gives it one. */
struct finding *printed_finding_add(const struct printed_line *line, struct findings *out);

/* Whether the facts are of the step that printed, and not of someone's saved output. */
bool printed_is_live(const struct facts *facts);

#endif
