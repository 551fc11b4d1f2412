/* Links an MPI library, as a parallel HDF5's tools do, but never starts it. */
#include <mpi.h>
#include <stdio.h>

int main(void)
{
    int started = 0;

    MPI_Initialized(&started);
    printf("started %d\n", started);
    return 0;
}
