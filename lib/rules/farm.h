/* One job or a task farm. Tasks that each run alone are a fault in the one, and the purpose of the
 * other. Joining a farm loses its results with exit status 0, so in doubt we neither join nor
 * refuse. */
#ifndef HPCCHECK_FARM_H
#define HPCCHECK_FARM_H

#include "rules/check.h"

/* What the user means a step of several tasks to be. */
enum intent {
    /* The type is none, and srun did not say whether the user chose that. */
    INTENT_UNKNOWN,
    /* The user chose --mpi=none. */
    INTENT_FARM,
    /* The user chose no type, and facts->farm_sign shows that the tasks may do separate work. */
    INTENT_PERHAPS_FARM,
    /* The user chose no type, and there is no such sign. */
    INTENT_PROBABLY_ONE_JOB,
    /* The user chose another type. */
    INTENT_ONE_JOB,
};

/* Whether the user chose a PMI type other than none, and so asked for one job. It reads no file. */
bool farm_is_ruled_out(const struct facts *facts, struct findings *out);

/* Looking for a sign reads the user's files, so call this only when about to join or refuse. */
enum intent farm_intent(const struct facts *facts, struct findings *out);

/* The edit that gives the step --mpi=none. */
const char *farm_choose_none(const struct facts *facts, const struct findings *out);

/* Presents the finding's cures so far as those for one calculation, and `as_separate_runs` as their
 * equal. The finding must have a cure or a fix. */
void farm_ask(const struct facts *facts, const struct findings *out, struct finding *finding,
              const char *as_separate_runs);

/* For tasks that have been seen to run alone. */
const char *farm_ran_alone_text(const struct findings *out, const char *what_happened);

/* Notes facts->farm_sign in the finding. Unless the tasks `would_abort`, it becomes a warning. */
void farm_heed_sign(const struct facts *facts, const struct findings *out, struct finding *finding,
                    bool would_abort);

/* Completes a finding whose cures make the tasks one job. If the user chose no type, it goes on as
 * farm_ask(), and heeds any sign of a farm.
 * Call it after every other finding_doubt(), so that no file is read for a mere warning. */
void farm_ask_unless_chosen(const struct facts *facts, struct findings *out,
                            struct finding *finding, const char *as_separate_runs,
                            bool would_abort);

#endif
