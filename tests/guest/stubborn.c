/* An MPI rank that only SIGKILL ends. It says so, and then waits for its peers. */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    sigset_t all;

    /* Blocked as well as ignored, since MPI libraries install handlers of their own. */
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    for (int number = 1; number < NSIG; number++)
        (void)signal(number, SIG_IGN);
    puts("ignoring signals");
    (void)fflush(stdout);
    MPI_Init(&argc, &argv);
    for (;;)
        pause();
}
