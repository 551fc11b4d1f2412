/* shared-window MIB: each rank allocates and fills that much of an MPI shared window. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv)
{
    const size_t bytes = (argc > 1 ? strtoul(argv[1], NULL, 10) : 1) << 20;
    MPI_Win window = MPI_WIN_NULL;
    char *mine = NULL;

    MPI_Init(&argc, &argv);
    MPI_Win_allocate_shared((MPI_Aint)bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, (void *)&mine,
                            &window);
    printf("allocated\n");
    (void)fflush(stdout);
    memset(mine, 1, bytes);
    MPI_Win_free(&window);
    printf("filled\n");
    MPI_Finalize();
    return 0;
}
