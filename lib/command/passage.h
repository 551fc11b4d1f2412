/* What all the runs of a script have in common: the program that it passes on to, and the
 * variables that it sets on the way. */
#ifndef HPCCHECK_PASSAGE_H
#define HPCCHECK_PASSAGE_H

#include "command/shell_state.h"

struct passage {
    struct strings argv;
    /* As for a variable's source. */
    const char *argv_source;
    /* The wrappers such as numactl that stood before it in any run, as they were named. */
    struct strings binders;
    struct passage_setting *settings;
    struct index *settings_by_name;
    size_t runs;
};

/* Tries every run, each starting from shell->run. Objects unless all start the same program with
 * the same arguments. */
struct passage passage_find(struct shell *shell, const struct shell_command *script);

/* Makes the command the one that the script starts. `place` names the script for a message. */
void passage_apply(const struct shell *shell, const struct passage *passage, const char *place,
                   struct command *command);

#endif
