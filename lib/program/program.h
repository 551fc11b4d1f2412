/* What is known of one program. Each part has a header of its own. */
#ifndef HPCCHECK_PROGRAM_H
#define HPCCHECK_PROGRAM_H

#include "program/runtime.h"

#define RUNTIME_FACTS(name) struct name *name;

struct program {
    /* Why we cannot tell what it runs; NULL if we can. command->unknown_kind has its kind. */
    const char *unknown;
    /* None of these is NULL. A part is all zeros if the program has nothing of the kind. */
    struct command *command;
    struct mpi *mpi;
    struct libraries *libraries;
    struct parameters *parameters;
    struct program_files *files;
    FOR_EACH_RUNTIME(RUNTIME_FACTS)
    /* The facts are those of a process that is running, and not of a command line. */
    bool is_running;
};

struct program *program_new(struct arena *arena);

/* A copy with another environment, to ask what a change of variables would do. */
struct program *program_with_env(struct arena *arena, const struct program *program,
                                 struct strings env);

/* The program as the command names it. */
const char *program_name(const struct program *program);

/* What a message about its MPI calls it: its name, or "mpi4py" rather than Python's. */
const char *program_mpi_user(const struct program *program);

/* The environment as the program gets it; and one of its variables, or NULL if unset or empty. */
struct strings program_env(const struct program *program);
const char *program_variable(const struct program *program, const char *name);

/* "GASNet (PSM conduit) and Open MPI 4.1.4"; NULL if it has no parallel runtime that we know. */
const char *program_runtime(struct arena *arena, const struct program *program);

/* Whether a runtime other than its MPI has one of these abilities. */
bool program_has(const struct program *program, enum ability ability);

/* Whether MPI is started at all: not if it is linked only for a GASNet spawner that is not used. */
bool program_starts_mpi(const struct program *program);

/* Whether it is known to start neither MPI nor another runtime that joins tasks. */
bool program_is_serial(const struct program *program);

/* Whether it starts a parallel runtime that we know. */
bool program_is_parallel(const struct program *program);

#endif
