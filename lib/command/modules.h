/* The environment module that has a library. Module files are read, and never run. */
#ifndef HPCCHECK_MODULES_H
#define HPCCHECK_MODULES_H

#include "base/text.h"

/* A module on MODULEPATH, such as "fftw/3.3", that plainly adds a directory with that file to
 * LD_LIBRARY_PATH; or NULL. It looks where no task would, so ask only about a launch that fails. */
const char *module_with_library(struct arena *arena, struct strings env, const char *library);

#endif
