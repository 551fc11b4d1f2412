/* From a Python command line to the mpi4py extension that it would load. */
#ifndef HPCCHECK_PYTHON_H
#define HPCCHECK_PYTHON_H

#include "command/command.h"

bool python_is_interpreter(const char *name);

/* The command's path is the interpreter's. Sets its python_sources and python_extension. Returns
 * NULL, or why there is no extension. */
const char *python_find_mpi4py(struct arena *arena, struct command *command);

#endif
