/* The least that any plugin with an inspector can cost. In the first task, this one starts a C
 * program and waits for a byte from it. Built with -DINSPECTOR, this file is that program. */
#include <unistd.h>

#ifdef INSPECTOR

int main(void)
{
    return write(STDOUT_FILENO, "", 1) != 1;
}

#else

#include <slurm/spank.h>
#include <spawn.h>

SPANK_PLUGIN(floor, 1)

/* The plugin's one argument is the program. */
int slurm_spank_task_init(spank_t spank, int count, char **arguments)
{
    char *const argv[] = {count > 0 ? arguments[0] : NULL, NULL};
    char *const env[] = {NULL};
    posix_spawn_file_actions_t actions;
    int task = -1;
    int ends[2];
    char byte = 0;

    spank_get_item(spank, S_TASK_ID, &task);
    if (task != 0)
        return 0;
    if (!argv[0] || pipe(ends) != 0)
        return -1;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);

    const int error = posix_spawn(NULL, argv[0], &actions, NULL, argv, env);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);

    const ssize_t got = read(ends[0], &byte, 1);
    close(ends[0]);
    return error == 0 && got == 1 ? 0 : -1;
}

#endif
