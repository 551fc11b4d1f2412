/* Starts one more copy of itself with MPI_Comm_spawn. With the argument "fail", it exits 1
 * instead. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "spawn";
    MPI_Comm other = MPI_COMM_NULL;

    /* A spawn that hangs would spin on after its test. */
    alarm(15);
    MPI_Init(&argc, &argv);
    MPI_Comm_get_parent(&other);
    if (other != MPI_COMM_NULL)
        puts("spawned");
    else if (strcmp(mode, "spawn") == 0)
        MPI_Comm_spawn(argv[0], MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &other,
                       MPI_ERRCODES_IGNORE);
    else
        puts("has run");
    (void)fflush(stdout);
    if (other != MPI_COMM_NULL)
        MPI_Comm_disconnect(&other);
    MPI_Finalize();
    return strcmp(mode, "fail") == 0 ? 1 : 0;
}
