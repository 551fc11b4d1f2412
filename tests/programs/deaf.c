/* A rank that never ends by itself. It catches every signal that it can, and notes each one's
 * number in the file "signals", which it creates once it is ready. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

int main(void)
{
    sigset_t all;

    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);

    const int notes = open("signals", O_WRONLY | O_CREAT | O_APPEND, 0644);
    for (;;) {
        const int number = sigwaitinfo(&all, NULL);
        if (number > 0)
            dprintf(notes, "%d\n", number);
    }
}
