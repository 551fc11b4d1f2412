/* A stand-in for pyxis, NVIDIA's container plugin. It has the same name and option, and like pyxis
 * it enters the image in task_init. Its "image" is a directory that it moves into, so that ./app
 * is one file before its hook and another after. */
#include <slurm/spank.h>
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

int slurm_spank_task_init(spank_t spank, int count, char **arguments)
{
    (void)spank;
    (void)count;
    (void)arguments;
    return image ? chdir(image) : 0;
}
