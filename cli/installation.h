/* This cluster's Slurm and hpccheck's settings, as a command outside Slurm can find them. */
#ifndef HPCCHECK_INSTALLATION_H
#define HPCCHECK_INSTALLATION_H

#include "command.h"

struct installation {
    const struct cluster *cluster;
    /* The plugin's line in plugstack.conf: "FILE:LINE" and the plugin's path; or both NULL. */
    const char *source;
    const char *plugin;
    bool required;
    /* Every line that lists the plugin, as "FILE:LINE (SETTINGS)". The fields above are the last
     * one's, as are the settings that the plugin ends up with. */
    struct strings listings;
    /* Why it is not known whether the plugin is enabled, and with which settings; or NULL. */
    const char *why_unknown;
    struct settings *settings;
};

/* With --config, that file's settings take the place of the installed ones. */
struct installation installation_find(const struct invocation *invocation);

#endif
