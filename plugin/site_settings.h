/* The site's settings, read so that a dead file system cannot hold up a step. */
#ifndef HPCCHECK_SITE_SETTINGS_H
#define HPCCHECK_SITE_SETTINGS_H

#include "policy/settings.h"

/* A config file that does not answer in time counts as unreadable. */
struct settings *site_settings_load(struct arena *arena, struct strings arguments);

#endif
