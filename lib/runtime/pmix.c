/* PMIx, through which Open MPI finds its launcher. Only what it prints matters here. */
#include "program/runtime.h"

static const struct failure_text failures[] = {
    {TEXT_NOTICE,
     "tmp-space",
     {"PMIX ERROR: OUT-OF-RESOURCE", "PMIX ERROR: PMIX_ERR_OUT_OF_RESOURCE"},
     "PMIx could not make its files in TMPDIR, which may be full",
     "export TMPDIR=/dev/shm",
     "PMIx's source"},
    {TEXT_CAUSE,
     "tmp-space",
     {"listener thread failed to start", "too long for the Unix domain socket"},
     "the launcher could not make its socket: TMPDIR is full or its name too long, or no interface "
     "is up",
     "export TMPDIR=/tmp",
     "PMIx's help files"},
    {TEXT_NOTICE,
     "pmi-server",
     {"munge failed to create credential"},
     "PMIx wants munge, which is out of reach here, as in a container",
     "export PMIX_MCA_psec=native",
     "a public report"},
    {TEXT_NOTICE,
     "pmi-server",
     {"in file gds_ds12_lock_pthread.c", "in file dstore_segment.c", "in file gds_shmem"},
     "the PMIx in the program and that of Slurm cannot share their store",
     "export PMIX_MCA_gds=hash",
     "PMIx's source"},
    {0},
};

const struct runtime pmix_runtime = {
    .name = "PMIx",
    .failures = failures,
};
