/* Settings that Open MPI and UCX take from files. Each function adds to program->parameters. */
#ifndef HPCCHECK_PARAMETERS_H
#define HPCCHECK_PARAMETERS_H

#include "elf/object.h"
#include "runtime/program.h"

/* `portability_layer` is libopen-pal, or NULL. */
void parameters_add_openmpi(struct arena *arena, struct program *program,
                            const struct object *portability_layer, const char *prefix);

/* The job's variables whose names start with `prefix`. They override files that are added later. */
void parameters_add_variables(struct arena *arena, struct program *program, const char *prefix);

/* `prefix` is where UCX is installed. */
void parameters_add_ucx_files(struct arena *arena, struct program *program, const char *prefix);

/* The NAME=VALUE lines of such a file, each name after `prefix`, last line first. */
struct strings parameters_parse(struct arena *arena, const char *text, const char *prefix);

#endif
