/* Processes that could trouble a watcher. Each then prints "done".
 *   exec COMMAND    becomes that command
 *   reap            waits until it has no child left, having started none
 *   mappings N MS   makes N mappings, or as many as it may, and keeps adding one for that long
 *   children N MS   has N children for that long */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    TICK_MS = 10
};

/* Neighbours differ in their permissions, so the kernel cannot merge them. */
static int add_mapping(long number)
{
    return mmap(NULL, 1, number % 2 ? PROT_READ : PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) !=
           MAP_FAILED;
}

static void hold_mappings(long count, long milliseconds)
{
    long made = 0;

    while (made < count && add_mapping(made))
        made++;
    for (long tick = 0; tick < milliseconds / TICK_MS; tick++) {
        made += add_mapping(made);
        usleep(TICK_MS * 1000);
    }
}

static void hold_children(long count, long milliseconds)
{
    for (long i = 0; i < count; i++) {
        if (fork() == 0) {
            usleep((useconds_t)milliseconds * 1000);
            _exit(0);
        }
    }
}

int main(int argc, char **argv)
{
    /* A program that may start another is watched. */
    if (argc > 2 && strcmp(argv[1], "exec") == 0)
        execvp(argv[2], argv + 2);
    if (argc == 4 && strcmp(argv[1], "mappings") == 0)
        hold_mappings(strtol(argv[2], NULL, 10), strtol(argv[3], NULL, 10));
    if (argc == 4 && strcmp(argv[1], "children") == 0)
        hold_children(strtol(argv[2], NULL, 10), strtol(argv[3], NULL, 10));
    while (waitpid(-1, NULL, (int)__WALL) > 0)
        continue;
    return write(STDOUT_FILENO, "done\n", strlen("done\n")) < 0;
}
