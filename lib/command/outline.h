/* A rough list of a shell script's commands, for scripts that the exact reader gives up on. */
#ifndef HPCCHECK_OUTLINE_H
#define HPCCHECK_OUTLINE_H

#include "base/text.h"

struct outline_command {
    /* Without leading keywords and assignments. There is at least one. */
    struct strings words;
    /* It is a part of a pipeline or a substitution, or its input or output is redirected. */
    bool is_redirected;
};

struct outline {
    struct outline_command *items;
    size_t count;
    bool has_loop;
};

/* Of `SHELL -c CODE`, `SHELL SCRIPT` or `SCRIPT`. Empty for any other command. */
struct outline outline_of(struct arena *arena, struct strings argv);

#endif
