/* From a Python command line to the mpi4py extension that it would load. */
#ifndef HPCCHECK_PYTHON_H
#define HPCCHECK_PYTHON_H

#include "runtime/program.h"

bool python_is_interpreter(const char *name);

/* The program's path is the interpreter's. Sets *extension and program->python_sources, or returns
 * why not. */
const char *python_find_mpi4py(struct arena *arena, struct program *program,
                               const char **extension);

#endif
