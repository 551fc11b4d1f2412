/* What is known of the program that a command line runs. Nothing here runs anything. */
#ifndef HPCCHECK_PROGRAM_H
#define HPCCHECK_PROGRAM_H

#include <stdint.h>

#include "base/text.h"
#include "base/tri.h"
#include "runtime/gasnet_facts.h"
#include "runtime/mark.h"
#include "runtime/pmi_client.h"

enum mpi_family {
    MPI_ABSENT,
    MPI_OPEN_MPI,
    MPI_MPICH,
    MPI_MVAPICH2,
    MPI_MVAPICH,
    MPI_INTEL,
    MPI_CRAY,
};

struct intel_mpi {
    /* 2019 or later: libfabric instead of DAPL, OFA and TMI. */
    enum tri modern;
    /* What I_MPI_PMI_LIBRARY names. */
    enum pmi_library named;
    /* The rest is filled in by program_find_pmi_libraries(). */
    bool searched;
    const char *on_node[LIBRARY_KINDS];
    bool finds_plain_libpmix;
};

struct mpi {
    enum mpi_family family;
    /* "MPICH 4.0.2", or only the family's name. */
    const char *name;
    const char *path;
    /* Something calls an initialiser. If `doubt` is NULL, the executable itself does. */
    bool initialised;
    const char *doubt;
    bool marks[MARK_COUNT];
    struct pmi_client client;
    bool links_ucx;
    bool links_ofi;
    bool links_psm2;
    bool links_verbs;
    /* Open MPI: its components, as "pml_ucx"; and whether it is version 5 or later. */
    struct strings components;
    bool without_orte;
    struct intel_mpi intel;
};

enum program_role {
    ROLE_PROGRAM,
    /* mpirun and its like. */
    ROLE_LAUNCHER,
    /* The daemon of an mpirun whose ranks abort if they see PMIx's variables. */
    ROLE_PMIX_INTOLERANT_DAEMON,
};

struct program {
    /* The command as typed and its arguments, after any wrappers. */
    const char *name;
    struct strings argv;
    struct strings wrappers;
    /* NULL if it was not found. */
    const char *path;
    /* Where its relative paths start; NULL for the working directory. */
    const char *directory;
    /* For Python: the files that were read to see what it imports. */
    struct strings python_sources;
    /* Why we cannot tell what it runs; NULL if we can. */
    const char *unknown;
    enum program_role role;

    /* The environment as the program gets it. */
    struct strings env;
    /* Variables that a wrapper sets or unsets, or all of them: no fix can reach those. */
    struct strings overridden;
    bool env_cleared;
    /* Open MPI's and UCX's settings in effect, from the environment and their files, as
     * variables. */
    struct strings parameters;
    /* Some come from a place that we do not read. */
    bool parameters_unsure;

    struct mpi mpi;
    struct gasnet gasnet;
    /* The file, outside the MPI library, that opens a PSM2 endpoint. */
    const char *psm2_user;
    bool executable_opens_psm2;
    /* Whether the libpsm2 that it would load supports several endpoints. */
    enum tri psm2_multi_ep;
    enum tri ucx_has_verbs;
    bool registers_memory;
    bool openmp;
    bool nccl;
    bool cray_gpu_transport;

    struct loader *loader;
    const struct object *mpi_object;
    /* The file that calls the MPI's initialiser, or NULL. */
    const struct object *mpi_caller;
};

struct command {
    struct strings argv;
    struct strings env;
    /* The user's word on what the command really runs, or NULL. */
    const char *real_program;
    /* Set if this node's files are known not to be the task's. */
    const char *unknown;
};

/* Relative paths start in the working directory. */
struct program *program_identify(struct arena *arena, const struct command *command);

/* Looks for PMI libraries that Intel MPI could be told to load, last in `slurm_libraries`. */
void program_find_pmi_libraries(struct arena *arena, struct program *program,
                                struct strings slurm_libraries);

/* Whether the text is among the constants of the executable, or of the library that starts MPI for
 * it. Also true if they are too large to read. */
bool program_holds_text(const struct program *program, const char *text);

/* "GASNet (PSM conduit) and Open MPI 4.1.4"; NULL if it has no parallel runtime that we know. */
const char *program_runtime(struct arena *arena, const struct program *program);

/* Whether it is known to start neither MPI nor GASNet. */
bool program_is_serial(const struct program *program);

/* Whether it starts a parallel runtime that we know. */
bool program_is_parallel(const struct program *program);

#endif
