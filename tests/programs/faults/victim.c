/* Prints "ran". It looks like any MPI program, but starts MPI only if asked to, so it is quick and
 * shows whether a launch was let through under any PMI type. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], "init") == 0) {
        MPI_Init(&argc, &argv);
        MPI_Finalize();
    }
    puts("ran");
    return 0;
}
