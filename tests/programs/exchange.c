/* Like hello.c, but the ranks first pass enough data round a ring to use every path between them.
 */
#include <mpi.h>
#include <stdio.h>

enum {
    ROUNDS = 8,
    MESSAGE_BYTES = 1 << 20,
};

int main(int argc, char **argv)
{
    static char message[MESSAGE_BYTES];
    int rank = -1;
    int size = -1;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    for (int round = 0; round < ROUNDS; round++)
        MPI_Sendrecv_replace(message, MESSAGE_BYTES, MPI_CHAR, (rank + 1) % size, 0,
                             (rank + size - 1) % size, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    printf("rank %d of %d\n", rank, size);
    MPI_Finalize();
    return 0;
}
