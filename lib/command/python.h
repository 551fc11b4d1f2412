/* From a Python command line to the mpi4py extension that it would load. */
#ifndef HPCCHECK_PYTHON_H
#define HPCCHECK_PYTHON_H

#include "command/command.h"

bool python_is_interpreter(const char *name);

/* The command's path is the interpreter's. Sets its python_sources and python_extension. Returns
 * NULL, or why there is no extension. */
const char *python_find_mpi4py(struct arena *arena, struct command *command);

/* What a command line has Python run. */
struct python_call {
    /* One of these two. */
    const char *script;
    const char *module;
    struct strings arguments;
};

/* False if it runs neither, or if that cannot be told. */
bool python_call_of(struct strings argv, struct python_call *call);

/* The module, or the script's base name. */
const char *python_call_name(const struct python_call *call);

/* Where a #! line could not hold Python's path, pip, conda and uv start a script with /bin/sh,
 * which its second line replaces with Python. Returns that Python, or NULL for any other file. */
const char *python_behind_shell(struct arena *arena, const char *path);

#endif
