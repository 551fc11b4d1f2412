/* One job or a task farm. Tasks that each run alone are a fault in the one, and the purpose of the
 * other. Joining a farm loses its results with exit status 0, so in doubt we neither join nor
 * refuse. */
#ifndef HPCCHECK_FARM_H
#define HPCCHECK_FARM_H

#include "checks/check.h"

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

/* Looking for a sign reads the user's files, so call this only when about to join or refuse. */
enum intent farm_intent(const struct facts *facts, struct findings *out);

/* The user's command line with --mpi=none. */
const char *farm_command(const struct facts *facts, struct findings *out);

/* For a step with a sign of a farm: the finding's cure, which makes the tasks one job, takes second
 * place to --mpi=none. Unless the tasks `would_abort`, the finding becomes a warning. */
void farm_put_first(const struct facts *facts, struct findings *out, struct finding *finding,
                    bool would_abort);

/* Completes a finding whose cure makes the tasks one job, for a program whose tasks can also run
 * alone under --mpi=none. If the user chose no type, it names both ways. With a sign of a farm, it
 * goes on as farm_put_first().
 * Call it after every other finding_doubt(), so that no file is read for a mere warning. */
void farm_offer_both_ways(const struct facts *facts, struct findings *out, struct finding *finding,
                          bool would_abort);

#endif
