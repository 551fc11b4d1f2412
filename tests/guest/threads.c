/* Prints how many OpenMP threads ran, and on how many CPUs they were allowed. */
#include <sched.h>
#include <stdio.h>

int main(void)
{
    cpu_set_t allowed;
    int threads = 0;

    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return 1;
#pragma omp parallel reduction(+ : threads)
    threads++;
    printf("threads %d, cpus %d\n", threads, CPU_COUNT(&allowed));
    return 0;
}
