/* Reading the file that config= names, apart from parsing it, so that the plugin can do that one
 * part under a deadline. */
#ifndef HPCCHECK_SETTINGS_FILE_H
#define HPCCHECK_SETTINGS_FILE_H

#include "policy/settings.h"

struct config_file {
    /* An errno value, or 0 if the file was read. */
    int error;
    /* Others than the site's admins can change it. Then `bytes` says how. */
    bool is_untrusted;
    const char *bytes;
    size_t size;
};

/* It may block for as long as the file system does. `slurm_user` is as for settings_load(). */
struct config_file config_file_read(struct arena *arena, const char *path, uid_t slurm_user);

/* `line` holds the settings of the plugstack line alone, and names the file. */
typedef struct config_file config_reader(struct arena *arena, const struct settings *line,
                                         uid_t slurm_user);

/* As settings_load(), with the caller's way of reading the file. */
struct settings *settings_load_with(struct arena *arena, struct strings arguments,
                                    const char *source, uid_t slurm_user, config_reader *reader);

/* The settings of the plugstack line alone. It opens no file. */
struct settings *settings_of_line(struct arena *arena, struct strings arguments,
                                  const char *source);

#endif
