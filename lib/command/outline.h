/* A rough list of a shell script's commands, for scripts that the exact reader gives up on. */
#ifndef HPCCHECK_OUTLINE_H
#define HPCCHECK_OUTLINE_H

#include "base/text.h"

struct outline_command {
    /* Without leading keywords and assignments. There is at least one. */
    struct strings words;
    /* It reads from a pipe or a here-document, or writes to a file or a substitution. */
    bool is_redirected;
    /* It is no command, but the arguments that follow a substitution. */
    bool continues;
};

struct outline {
    struct outline_command *items;
    size_t count;
    /* Every word, with the keywords and assignments. */
    struct strings words;
    bool has_loop;
    /* if, case, && or ||. */
    bool has_branch;
    /* A command ends with &. */
    bool has_background;
};

/* Of `SHELL -c CODE`, `SHELL SCRIPT` or `SCRIPT`. Empty for any other command. */
struct outline outline_of(struct arena *arena, struct strings argv);

/* The last value that follows the name, as in `PREFIX_NAME=VALUE` or `--mca NAME VALUE`; or NULL.
 */
const char *outline_setting(const struct outline *outline, const char *name);

#endif
