/* After MPI_Finalize, rank 0 takes four seconds over the results, and the others exit with 1. */
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

int main(void)
{
    int rank = -1;

    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Finalize();
    if (rank != 0)
        return 1;
    sleep(4);
    return puts("results") < 0;
}
