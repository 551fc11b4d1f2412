/* The choice of providers that a site makes in libfabric.conf. */
#ifndef HPCCHECK_LIBFABRIC_H
#define HPCCHECK_LIBFABRIC_H

#include "elf/loader.h"
#include "runtime/program.h"

/* Adds that file's settings to program->parameters. The MPI must have been identified. */
void libfabric_describe(struct arena *arena, struct closure closure, struct program *program);

/* Whether the file's FI_PROVIDER is in effect, and not the job's. */
bool libfabric_file_decides(const struct program *program);

#endif
