/* Whether a process has started its MPI. `solver --help` maps the library just as a real run does,
 * but MPI_Init writes all over the library's .bss. /proc/PID/pagemap shows which pages have been
 * touched, and nothing of the process is read. */
#ifndef HPCCHECK_MPI_START_H
#define HPCCHECK_MPI_START_H

#include "process/maps.h"
#include "program/program.h"

enum mpi_progress {
    MPI_NOT_STARTED,
    /* It may be in MPI_Init. An Open MPI that aborts there gets no further. */
    MPI_ENTERED,
    MPI_STARTED,
};

/* Where to look for one process's progress. */
struct start_sign {
    pid_t pid;
    /* The whole pages of the library's .bss. There are none for an MPI that is linked in. */
    uint64_t library_base;
    uint64_t first_page;
    uint64_t pages;
    /* The executable itself starts MPI, so a socket that it opens is a fair sign too. */
    bool trusts_sockets;
    /* The socket that it inherited from its PMI server, or -1. */
    int pmi_socket;
};

/* `files` are the process's, and `program` has an MPI. False if that MPI's library is not among
 * them, as when the dynamic loader has not come to it yet. */
bool start_sign_find(struct arena *rooted, pid_t pid, const struct program *program,
                     struct code_files files, struct start_sign *sign);

/* Whether the library is still where it was, among the files that the process has now. */
bool start_sign_holds(const struct start_sign *sign, struct code_files files);

enum mpi_progress start_sign_read(struct arena *arena, const struct start_sign *sign);

#endif
