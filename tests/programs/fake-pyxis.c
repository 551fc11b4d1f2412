/* A stand-in for pyxis, NVIDIA's container plugin. It has the same name and option, and like pyxis
 * it enters the image in task_init. Its "image" is a directory that it moves into, so that ./app
 * is one file before its hook and another after.
 *
 * With the argument "user-namespace" it also makes the directory the root, from inside a new user
 * namespace as pyxis does. With "jail" it does that as root, so that the task cannot undo it. */
#include <sched.h>
#include <slurm/spank.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

SPANK_PLUGIN(pyxis, 1)

static char *image;

static int take_image(int value, const char *argument, int remote)
{
    (void)value;
    (void)remote;
    free(image);
    image = strdup(argument);
    return image ? 0 : -1;
}

int slurm_spank_init(spank_t spank, int count, char **arguments)
{
    static struct spank_option option = {
        .name = "container-image",
        .arginfo = "DIRECTORY",
        .usage = "Run the task there.",
        .has_arg = 1,
        .cb = take_image,
    };

    (void)count;
    (void)arguments;
    return spank_option_register(spank, &option) == ESPANK_SUCCESS ? 0 : -1;
}

static bool is_asked(const char *way, int count, char **arguments)
{
    return image && count > 0 && strcmp(arguments[0], way) == 0;
}

static int change_root(void)
{
    return chdir(image) == 0 ? chroot(".") : -1;
}

int slurm_spank_task_init_privileged(spank_t spank, int count, char **arguments)
{
    (void)spank;
    return is_asked("jail", count, arguments) ? change_root() : 0;
}

int slurm_spank_task_init(spank_t spank, int count, char **arguments)
{
    (void)spank;
    if (is_asked("user-namespace", count, arguments))
        return unshare(CLONE_NEWUSER) == 0 ? change_root() : -1;
    return image && count == 0 ? chdir(image) : 0;
}
