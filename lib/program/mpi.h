/* What is known of a program's MPI library. */
#ifndef HPCCHECK_MPI_H
#define HPCCHECK_MPI_H

#include "base/text.h"
#include "base/tri.h"
#include "program/pmi_client.h"

/* For an MPI that loads its PMI library at run time, from the file that a variable names. */
struct pmi_loader {
    /* What the variable names. */
    enum pmi_library named;
    bool can_load_pmix;
    /* Its PMI-1 code cannot start one task on a node beside three or more on another. */
    bool fails_on_uneven_layout;
    /* The rest is filled in by pmi_find_libraries(). */
    bool searched;
    const char *on_node[LIBRARY_KINDS];
    bool finds_plain_libpmix;
};

struct mpi {
    /* What every build of this MPI can do; NULL if the program has no MPI. */
    const struct runtime *runtime;
    /* "MPICH 4.0.2", or only the runtime's name. */
    const char *name;
    const char *path;
    /* Something calls an initialiser. If `doubt` is NULL, the executable itself does. */
    bool initialised;
    const char *doubt;

    struct pmi_client client;
    struct pmi_loader pmi_loader;
    /* Its PMIx library, if MPI_Init would read other nodes' data through a broken store. */
    const char *faulty_pmix_client;

    /* The libraries that it calls directly, and those that it may load at run time. */
    bool links_ucx;
    bool links_ofi;
    bool links_psm2;
    bool links_verbs;
    bool may_load_ucx;
    bool may_load_ofi;
    /* It has libfabric in place of the older DAPL, OFA and TMI fabrics. */
    enum tri dropped_legacy_fabrics;
    bool links_gpu_transport;
    /* The first component that a setting demands and that this build lacks, or NULL. */
    const struct component_demand *unbuilt_component;
    /* The variable in which its launcher must give it a job key for PSM2, or NULL. */
    const char *psm2_key_variable;

    /* The optional parts of this build, such as Open MPI's component "pml_ucx". Only the runtime's
     * own file knows what they mean. */
    struct strings features;
};

#endif
