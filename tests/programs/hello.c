/* Prints "rank R of N": one line for each task, which shows whether they formed one job. With
 * LINGER set, it then lives for a second, which is long enough for the watcher to see it. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    int rank = -1;
    int size = -1;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    printf("rank %d of %d\n", rank, size);
    (void)fflush(stdout);
    if (getenv("LINGER"))
        sleep(1);
#ifdef OPEN_MPI
    /* Debian's Open MPI 4 crashes in MPI_Init if a message from another node overtakes a slow rank.
     */
    const char *nodes = getenv("SLURM_STEP_NUM_NODES");
    if (nodes && strcmp(nodes, "1") != 0)
        usleep(200000);
#endif
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    return 0;
}
