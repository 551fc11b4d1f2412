/* shared-window MIB: each rank allocates that much of an MPI shared window. They fill it in turn,
 * so that the others still hold the window when one dies. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv)
{
    const size_t bytes = (argc > 1 ? strtoul(argv[1], NULL, 10) : 1) << 20;
    MPI_Win window = MPI_WIN_NULL;
    char *mine = NULL;
    int rank = 0;
    int ranks = 0;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Win_allocate_shared((MPI_Aint)bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, (void *)&mine,
                            &window);
    printf("allocated\n");
    (void)fflush(stdout);
    for (int turn = 0; turn < ranks; turn++) {
        if (turn == rank)
            memset(mine, 1, bytes);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    MPI_Win_free(&window);
    printf("filled\n");
    MPI_Finalize();
    return 0;
}
