/* Each rank runs for a second, and then prints "cpu N" for each CPU that it may use. */
#include <mpi.h>
#include <sched.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    cpu_set_t cpus;

    MPI_Init(&argc, &argv);
    sleep(1);
    sched_getaffinity(0, sizeof cpus, &cpus);
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &cpus))
            printf("cpu %zu\n", cpu);
    MPI_Finalize();
    return 0;
}
