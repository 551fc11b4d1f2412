/* threads MS: keeps its OpenMP threads busy for that long; with 0 it sleeps and starts none. It is
 * built as a library, so that the executable itself shows no sign of OpenMP. */
#include <omp.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    const double seconds = argc > 1 ? strtod(argv[1], NULL) / 1000 : 0;
    const double start = omp_get_wtime();

    if (seconds == 0)
        return (int)sleep(3);
#pragma omp parallel
    while (omp_get_wtime() < start + seconds) {
    }
    return 0;
}
