/* A PMPI profiler: it exports MPI_Init without being an MPI library. */
#include <mpi.h>

int MPI_Init(int *argc, char ***argv)
{
    return PMPI_Init(argc, argv);
}
