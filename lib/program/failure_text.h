/* What a runtime prints when it fails, and what that means. */
#ifndef HPCCHECK_FAILURE_TEXT_H
#define HPCCHECK_FAILURE_TEXT_H

#include <stddef.h>

/* From the best explanation to the weakest. */
enum text_weight {
    /* It names the fault. */
    TEXT_CAUSE,
    /* It precedes correct runs too, and so counts only beside an effect. */
    TEXT_NOTICE,
    /* The runtime has failed, as it does for many faults. */
    TEXT_EFFECT,
    /* It is plain enough, or may be the program's own affair. */
    TEXT_HINT,
    TEXT_WEIGHTS,
};

enum {
    MAX_PHRASES = 3
};

#define RAISE_MEMLOCK                                                                              \
    "run `ulimit -Sl hard` before the launch; if `srun bash -c 'ulimit -Hl'` is low too, ask the " \
    "admins to set LimitMEMLOCK=infinity for slurmd"

/* A list of these ends with a row of zeros. The plugin explains only causes and notices. */
/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the rows read best in this order */
struct failure_text {
    enum text_weight weight;
    /* The ID of a check; NULL for a text that only bears out another. */
    const char *id;
    /* Any one of these, within a line. Each has at least six bytes. */
    const char *phrases[MAX_PHRASES];
    const char *cause;
    const char *cure;
    /* The source of a text that no test has had the real runtime print; else NULL. */
    const char *rests_on;

    /* The line must also hold the first, and not the second. Either may be NULL. */
    const char *with;
    const char *without;
    /* For a notice: the phrase that bears it out, in place of any effect. */
    const char *needs;
    /* The PMI_BIT()s of the types under which the program would start. */
    unsigned fitting_types;
};

#endif
