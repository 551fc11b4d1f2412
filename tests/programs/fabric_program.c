/* Starts a stand-in runtime. Then it runs its arguments, so that a test can see the task's limits
 * and variables; without any it prints "started". */
#include <stdio.h>
#include <unistd.h>

#ifndef START
#define START MPI_Init
#endif

int START(void);

int main(int argc, char **argv)
{
    if (START() != 0)
        return 1;
    if (argc > 1)
        return execvp(argv[1], argv + 1);
    printf("started\n");
    return 0;
}
