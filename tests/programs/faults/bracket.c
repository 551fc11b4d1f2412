/* A SPANK plugin to list before and after ours, with the argument "open" or "close". Each hook
 * leaves a mark in a system-call trace, so what lies between two marks is ours. */
#include <slurm/spank.h>
#include <stdio.h>
#include <unistd.h>

SPANK_PLUGIN(bracket, 1)

static int mark(const char *hook, const char *side)
{
    uid_t real = 0;
    uid_t effective = 0;
    uid_t saved = 0;
    char path[128];

    getresuid(&real, &effective, &saved);
    (void)snprintf(path, sizeof path, "/bracket/%s/%s/%s/", side, hook,
                   real && effective && saved ? "user" : "root");
    /* There is no such file. */
    return access(path, F_OK) == 0;
}

#define HOOK(name)                                                                                 \
    int slurm_spank_##name(spank_t spank, int count, char **arguments)                             \
    {                                                                                              \
        (void)spank;                                                                               \
        return mark(#name, count > 0 ? arguments[0] : "");                                         \
    }

HOOK(init)
HOOK(init_post_opt)
HOOK(local_user_init)
HOOK(user_init)
HOOK(task_init_privileged)
HOOK(task_init)
HOOK(task_post_fork)
HOOK(task_exit)
HOOK(exit)
