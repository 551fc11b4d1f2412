/* A program's executable and libraries, from which the runtimes' files read their facts. */
#ifndef HPCCHECK_FILES_H
#define HPCCHECK_FILES_H

#include "elf/loader.h"
#include "elf/marks.h"

struct program_files {
    struct loader *loader;
    struct closure closure;
    /* Every runtime's marks that the executable holds. */
    struct marks executable_marks;
    /* The file that holds the MPI, or NULL; and its marks. */
    const struct object *mpi;
    struct marks mpi_marks;
    /* The file that calls the MPI's initialiser, or NULL. */
    const struct object *mpi_caller;
};

static inline const struct object *files_executable(const struct program_files *files)
{
    return files->closure.objects[0];
}

#endif
