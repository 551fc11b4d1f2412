/* What is known of the runtimes in a program other than its MPI and its GASNet. */
#ifndef HPCCHECK_LIBRARIES_H
#define HPCCHECK_LIBRARIES_H

#include "base/tri.h"

struct libraries {
    /* The file, outside the MPI library, that opens a PSM2 endpoint. */
    const char *psm2_user;
    bool executable_opens_psm2;
    /* Whether the libpsm2 that it would load supports several endpoints. */
    enum tri psm2_multi_ep;
    enum tri ucx_has_verbs;
    /* The executable calls libibverbs itself. */
    bool registers_memory;
    /* The executable itself starts OpenMP threads; and one of its libraries may. */
    bool openmp;
    bool links_openmp;
    bool nccl;
    /* The program is the daemon of an mpirun whose ranks abort if they see PMIx's variables. */
    bool daemon_rejects_pmix;
};

#endif
