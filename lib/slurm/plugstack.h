/* The SPANK plugins that a site has listed, and what each could do to a task. */
#ifndef HPCCHECK_PLUGSTACK_H
#define HPCCHECK_PLUGSTACK_H

#include "base/text.h"

struct spank_plugin {
    /* "FILE:LINE" */
    const char *source;
    const char *path;
    struct strings arguments;
    bool is_required;
    bool is_ours;
    /* Why it could run another command, or the same in another root, as "it calls execve"; or NULL.
     */
    const char *may_change_command;
    /* It is listed after ours, and could change a task's variables. */
    bool may_change_variables;
};

struct plugstack {
    /* NULL if slurm.conf was not found. */
    const char *path;
    struct spank_plugin *items;
    size_t count;
    /* As in struct conf_lines. */
    const char *unread;
};

/* A relative name is looked for in `directories`. */
struct plugstack plugstack_read(struct arena *arena, const char *path, struct strings directories);

/* Whether the list names the plugin, by its file's name or its path. */
bool plugin_is_among(const struct spank_plugin *plugin, struct strings names);

#endif
