/* An MPI program whose first rank prints its soft memlock limit. */
#include <mpi.h>
#include <stdio.h>
#include <sys/resource.h>

int main(int argc, char **argv)
{
    struct rlimit limit = {0};
    int rank = -1;

    getrlimit(RLIMIT_MEMLOCK, &limit);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0 && limit.rlim_cur == RLIM_INFINITY)
        puts("a rank can lock any amount of memory");
    else if (rank == 0)
        printf("a rank can lock %llu KiB\n", (unsigned long long)limit.rlim_cur / 1024);
    MPI_Finalize();
    return 0;
}
