/* Settings that Open MPI and UCX take from variables and files, kept in program->parameters. */
#ifndef HPCCHECK_PARAMETERS_H
#define HPCCHECK_PARAMETERS_H

#include "elf/object.h"
#include "runtime/program.h"

/* Open MPI has UCX read MPI_UCX_TLS in preference to UCX_TLS, and so on. */
#define OPENMPI_UCX_PREFIX "MPI_"

/* A setting that has several spellings. */
struct parameter {
    /* The spelling that is in effect; the usual one if none is set. */
    const char *name;
    /* NULL if it is unset or empty. */
    const char *value;
};

/* An MCA parameter such as "pml", of the project "ompi" or "opal". */
struct parameter parameters_openmpi(struct arena *arena, const struct program *program,
                                    const char *project, const char *name);

/* `portability_layer` is libopen-pal, or NULL. */
void parameters_add_openmpi(struct arena *arena, struct program *program,
                            const struct object *portability_layer, const char *prefix);

/* The job's variables whose names start with `prefix`. They override files that are added later. */
void parameters_add_variables(struct arena *arena, struct program *program, const char *prefix);

/* `prefix` is where UCX is installed. */
void parameters_add_ucx_files(struct arena *arena, struct program *program, const char *prefix);

/* The NAME=VALUE lines of a plain file of settings, each name after `prefix`, last line first. */
struct strings parameters_parse(struct arena *arena, const char *text, const char *prefix);

#endif
