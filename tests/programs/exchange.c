/* Like hello.c, but the ranks first pass enough data round a ring to use every path between them.
 * The argument is the rank that sends first, by default the last. In Open MPI it is the receiver
 * that opens a second path, so this decides which node meets a bad one. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    ROUNDS = 8,
    MESSAGE_BYTES = 1 << 20,
};

static void pass_round(int rank, int size, int first)
{
    static char message[MESSAGE_BYTES];
    const int next = (rank + 1) % size;
    const int previous = (rank + size - 1) % size;

    if (rank == first)
        MPI_Send(message, MESSAGE_BYTES, MPI_CHAR, next, 0, MPI_COMM_WORLD);
    MPI_Recv(message, MESSAGE_BYTES, MPI_CHAR, previous, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (rank != first)
        MPI_Send(message, MESSAGE_BYTES, MPI_CHAR, next, 0, MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
    int rank = -1;
    int size = -1;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    for (int round = 0; round < ROUNDS; round++)
        pass_round(rank, size, argc > 1 ? (int)strtol(argv[1], NULL, 10) : size - 1);
    printf("rank %d of %d\n", rank, size);
    MPI_Finalize();
    return 0;
}
