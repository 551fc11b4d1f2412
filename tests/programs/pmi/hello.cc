// hello.c with MPI_Init_thread, from C++.
#include <iostream>
#include <mpi.h>

int main(int argc, char **argv)
{
    int provided = 0;
    int rank = -1;
    int size = -1;

    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    std::cout << "rank " << rank << " of " << size << std::endl;
    MPI_Finalize();
}
