/* Who can change a file. Root acts on the settings file, so only the site's admins may. */
#ifndef HPCCHECK_TRUST_H
#define HPCCHECK_TRUST_H

#include <sys/types.h>

#include "base/text.h"

/* NULL if only root and `slurm_user` can change which bytes the absolute `path` leads to. Otherwise
 * the reason, such as "/srv is writable by others than its owner". */
const char *trust_find_flaw(struct arena *arena, const char *path, uid_t slurm_user);

#endif
