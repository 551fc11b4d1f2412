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
    MPI_Comm node = MPI_COMM_NULL;
    char *mine = NULL;
    int rank = 0;
    int ranks = 0;

    MPI_Init(&argc, &argv);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &rank);
    MPI_Comm_size(node, &ranks);
    MPI_Win_allocate_shared((MPI_Aint)bytes, 1, MPI_INFO_NULL, node, (void *)&mine, &window);
    printf("allocated\n");
    (void)fflush(stdout);
    for (int turn = 0; turn < ranks; turn++) {
        if (turn == rank)
            memset(mine, 1, bytes);
        MPI_Barrier(node);
    }
    MPI_Win_free(&window);
    printf("filled\n");
    MPI_Finalize();
    return 0;
}
