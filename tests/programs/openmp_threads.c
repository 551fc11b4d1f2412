/* Prints how many OpenMP threads ran. */
#include <stdio.h>

int main(void)
{
    int threads = 0;

#pragma omp parallel reduction(+ : threads)
    threads++;
    printf("%d threads\n", threads);
    return 0;
}
