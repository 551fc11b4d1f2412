/* Stand-ins for a site's other SPANK plugins. Each is built with one of these:
 *   EXEC      runs the task through the command that its line names, as singularity-exec does
 *   PREPEND   has Slurm do that, which it can from 23.11 on
 *   SETENV    sets the variable that its line names
 *   HARMLESS  only logs */
#include <slurm/spank.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

SPANK_PLUGIN(site, 1)

/* Older releases lack it. */
/* NOLINTNEXTLINE(readability-redundant-declaration) */
spank_err_t spank_prepend_task_argv(spank_t spank, int argc, const char *argv[]);

int slurm_spank_task_init(spank_t spank, int count, char **arguments)
{
#if defined(EXEC)
    char **argv = NULL;
    char **env = NULL;
    int argc = 0;

    spank_get_item(spank, S_JOB_ARGV, &argc, &argv);
    spank_get_item(spank, S_JOB_ENV, &env);

    char **words = calloc((size_t)count + (size_t)argc + 1, sizeof *words);
    memcpy(words, arguments, (size_t)count * sizeof *words);
    memcpy(words + count, argv, (size_t)argc * sizeof *words);
    return execve(words[0], words, env);
#elif defined(PREPEND)
    return (int)spank_prepend_task_argv(spank, count, (const char **)arguments);
#elif defined(SETENV)
    return count == 2 ? (int)spank_setenv(spank, arguments[0], arguments[1], 1) : 0;
#else
    (void)spank;
    slurm_debug("a task starts, under %s", count > 0 ? arguments[0] : "no argument");
    return 0;
#endif
}
