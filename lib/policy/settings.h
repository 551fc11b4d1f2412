/* The site's settings, from the plugstack line and the file that it names. */
#ifndef HPCCHECK_SETTINGS_H
#define HPCCHECK_SETTINGS_H

#include <sys/types.h>

#include "policy/job_options.h"

enum {
    SETTINGS_MAX_FILE_BYTES = 256 << 10,
    SETTINGS_MAX_LINE_BYTES = 8192,
};

enum selector {
    SELECT_PARTITIONS,
    SELECT_NODES,
    SELECT_USERS,
    SELECT_ACCOUNTS,
    SELECT_PROGRAMS,
    SELECTOR_COUNT,
};

/* Steps that match get this mode. */
struct rule {
    enum mode mode;
    enum selector selector;
    struct strings patterns;
};

/* One KEY=VALUE that took effect, and where it stands: "FILE:LINE". */
struct assignment {
    const char *key;
    const char *value;
    const char *source;
};

struct settings {
    enum mode mode;
    bool mode_is_set;
    /* An error may have hidden the mode that the site meant. settings_load() then gives audit. */
    bool mode_unknown;
    bool has_action[CHECK_COUNT];
    enum action action[CHECK_COUNT];
    bool skipped[CHECK_COUNT];
    struct rule *rules;
    size_t rule_count;
    bool allow_override;
    uint64_t memlock_min;
    bool memlock_min_is_set;
    bool memlock_raise_hard;
    uint32_t timeout_ms;
    bool watches;
    bool reads_output;
    /* Other SPANK plugins that change neither a task's command nor its libraries. */
    struct strings trusted_plugins;
    bool logs;
    /* Healthy and unknown steps are logged too. */
    bool logs_all_steps;
    /* These may be NULL. Without a file, the log goes to syslog. */
    const char *log_file;
    const char *sysroot;
    const char *contact;
    const char *config;

    /* In the order applied, defaults first. A later one replaces a scalar and adds to a list. */
    struct assignment *assignments;
    size_t assignment_count;
    /* Each names its source and cause. While there is one, nothing is refused. */
    struct strings errors;
};

struct settings *settings_defaults(struct arena *arena);

/* In place of SlurmUser, for a file that the user has named and that root will not act on. */
#define SETTINGS_ANY_OWNER ((uid_t)-1)

/* The plugstack line's arguments, which win over the file. `source` says where they stand. The file
 * counts as unreadable if others than root and `slurm_user` can change it. */
struct settings *settings_load(struct arena *arena, struct strings arguments, const char *source,
                               uid_t slurm_user);

/* Applies a file's text. */
void settings_parse(struct arena *arena, struct settings *settings, const char *path,
                    const char *text, size_t size);

void settings_assign(struct arena *arena, struct settings *settings, const char *key,
                     const char *value, const char *source);

void settings_error(struct arena *arena, struct settings *settings, const char *source,
                    const char *format, ...) PRINTF_LIKE(4, 5);

/* For a line that could not be applied, whose key is `typed`: notes whether that hides the mode. */
void settings_note_lost_key(struct arena *arena, struct settings *settings, const char *typed);

/* Every valid key. */
struct strings settings_keys(struct arena *arena);

/* Whether each assignment to the key adds to a list. */
bool settings_key_accumulates(const char *key);

extern const char *const action_names[ACTION_REFUSE + 1];

#endif
