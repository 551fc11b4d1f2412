/* An MPI program that does what its arguments say, in order. With none it starts MPI, prints
 * "rank R of N", and lives for a second.
 *   init       starts MPI and prints that line
 *   sleep MS
 *   set NAME=VALUE
 *   exit N     ends with that status, after MPI_Finalize if it has started MPI
 *   lock       mlockall(), which touches every page */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static void start(void)
{
    int rank = -1;
    int size = -1;

    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    printf("rank %d of %d\n", rank, size);
    (void)fflush(stdout);
}

int main(int argc, char **argv)
{
    int status = 0;
    int started = 0;

    if (argc == 1) {
        start();
        sleep(1);
    }
    for (int i = 1; i < argc; i++) {
        const long number = i + 1 < argc ? strtol(argv[i + 1], NULL, 10) : 0;
        if (strcmp(argv[i], "init") == 0)
            start();
        else if (strcmp(argv[i], "sleep") == 0)
            usleep((useconds_t)number * 1000);
        else if (strcmp(argv[i], "set") == 0 && i + 1 < argc)
            putenv(argv[i + 1]);
        else if (strcmp(argv[i], "exit") == 0)
            status = (int)number;
        else if (strcmp(argv[i], "lock") == 0 && mlockall(MCL_CURRENT) != 0)
            perror("mlockall");
    }
    MPI_Initialized(&started);
    if (started)
        MPI_Finalize();
    return status;
}
