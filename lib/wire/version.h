/* Which requests and plans a plugin or an inspector understands. */
#ifndef HPCCHECK_VERSION_H
#define HPCCHECK_VERSION_H

/* `hpccheck config` finds the version in a file by this start. */
#define PROTOCOL_VERSION_START "hpccheck protocol "

enum {
    PROTOCOL_VERSION_BYTES = 64
};

/* Every request and reply starts with these bytes, in every release. An upgrade can replace the
 * inspector after slurmstepd has loaded the plugin, so each side compares them with its own. */
extern const char protocol_version[PROTOCOL_VERSION_BYTES];

#endif
