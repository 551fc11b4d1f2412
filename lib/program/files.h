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
    /* Why the loader cannot start it, or NULL. It may be set for a program that is unknown. */
    const struct load_failure *failure;
    /* For a program that is not on the task's PATH: the file that srun's leads to, or NULL. */
    const char *on_srun_path;
    /* A running process has loaded the MPI with dlopen(), as an interpreter does. */
    bool mpi_was_opened;
};

static inline const struct object *files_executable(const struct program_files *files)
{
    return files->closure.objects[0];
}

#endif
