/* dying-rank HOW [RANK]: that rank, or every rank, fails while the others wait for it.
 *   rotate   runs a loop that the compiler vectorises for whatever -march names
 *   null     writes through a null pointer
 *   stack    needs 12 MiB of stack, where the others need 4
 *   exit     exits with an error
 *   abort    calls MPI_Abort
 *   wait     sleeps
 *   NUMBER   raises that signal */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The stand-in MPI has none. */
#pragma weak MPI_Abort

enum {
    WORDS = 64,
    PAGE_BYTES = 4096,
    PAGES_IN_MIB = 256,
};

unsigned words[WORDS];
int *volatile nowhere;

__attribute__((noinline)) static void rotate(void)
{
    for (size_t i = 0; i < WORDS; i++)
        words[i] = words[i] << 3 | words[i] >> 29;
}

static void use_stack(size_t mebibytes)
{
    volatile char pages[mebibytes * PAGES_IN_MIB][PAGE_BYTES];

    for (size_t i = mebibytes * PAGES_IN_MIB; i-- > 0;)
        pages[i][0] = 1;
    words[0] = (unsigned)pages[0][0];
}

static void fail(const char *how)
{
    if (strcmp(how, "rotate") == 0)
        rotate();
    else if (strcmp(how, "null") == 0)
        *nowhere = 1;
    else if (strcmp(how, "stack") == 0)
        use_stack(12);
    else if (strcmp(how, "exit") == 0)
        _exit(3);
    else if (strcmp(how, "abort") == 0)
        MPI_Abort(MPI_COMM_WORLD, 3);
    else if (strcmp(how, "wait") == 0)
        sleep(60);
    else
        (void)raise((int)strtol(how, NULL, 10));
}

int main(int argc, char **argv)
{
    int rank = -1;
    int size = -1;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (strcmp(argv[1], "stack") == 0)
        use_stack(4);
    printf("rank %d of %d\n", rank, size);
    (void)fflush(stdout);
    MPI_Barrier(MPI_COMM_WORLD);
    if (argc < 3 || strtol(argv[2], NULL, 10) == rank)
        fail(argv[1]);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    return 0;
}
