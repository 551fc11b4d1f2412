/* Prints its library's answer. With an argument, it fails in an ordinary way instead. */
#include <stdio.h>

int solve(void);

int main(int argc, char **argv)
{
    (void)argv;
    if (argc > 1)
        return 1;
    printf("%d\n", solve());
    return 0;
}
