/* A rank that ignores every signal that it can, and never ends by itself. */
#include <signal.h>
#include <unistd.h>

int main(void)
{
    for (int number = 1; number < NSIG; number++)
        (void)signal(number, SIG_IGN);
    for (;;)
        pause();
}
