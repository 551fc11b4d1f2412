/* A calculation whose rank 0 writes one result file, which holds the number of ranks.
 * Built with NAMES_TASK, the file is result.$SLURM_PROCID. Otherwise it takes the next free number,
 * as from a queue, and nothing in the executable shows that it may be a farm.
 * --help fails before MPI_Init, as many programs' does. -h starts MPI first. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MAX_RESULTS = 100,
    /* Long enough for the watcher to see the process. */
    LINGER_US = 400000,
};

static FILE *open_result(void)
{
    char name[64];
    FILE *file = NULL;

#ifdef NAMES_TASK
    (void)snprintf(name, sizeof name, "result.%s", getenv("SLURM_PROCID"));
    file = fopen(name, "w");
#else
    for (int number = 0; number < MAX_RESULTS && !file; number++) {
        (void)snprintf(name, sizeof name, "result.%d", number);
        file = fopen(name, "wx");
    }
#endif
    return file;
}

int main(int argc, char **argv)
{
    const char *argument = argc > 1 ? argv[1] : "";
    int rank = -1;
    int size = -1;

    if (strcmp(argument, "--help") == 0) {
        puts("usage");
        usleep(LINGER_US);
        return 2;
    }
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (strcmp(argument, "-h") == 0) {
        puts("usage");
        usleep(LINGER_US);
    } else if (rank == 0) {
        FILE *result = open_result();
        if (!result || fprintf(result, "%d\n", size) < 0 || fclose(result) != 0)
            return 1;
    }
    MPI_Finalize();
    return 0;
}
