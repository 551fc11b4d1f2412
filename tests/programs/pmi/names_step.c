/* Prints its step's number, as a program would that names its output after it. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    const char *step = getenv("SLURM_STEP_ID");

    if (argc > 1) {
        MPI_Init(&argc, &argv);
        MPI_Finalize();
    }
    printf("step %s\n", step ? step : "unknown");
    return 0;
}
