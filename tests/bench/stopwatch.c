/* A SPANK plugin, listed twice: with "start" before the one under test, and after it with the
 * name of a file. It appends the time between the two, and the process's memory. */
#include <slurm/spank.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

SPANK_PLUGIN(stopwatch, 1)

static long long started;

static long long now_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static long resident_kib(void)
{
    FILE *status = fopen("/proc/self/status", "re");
    char line[256];
    long kib = 0;

    while (status && fgets(line, sizeof line, status))
        if (strncmp(line, "VmRSS:", strlen("VmRSS:")) == 0)
            kib = strtol(line + strlen("VmRSS:"), NULL, 10);
    if (status)
        (void)fclose(status);
    return kib;
}

static int lap(const char *process, const char *argument)
{
    const long long now = now_ns();

    if (strcmp(argument, "start") == 0) {
        started = now;
        return 0;
    }
    FILE *file = fopen(argument, "ae");
    if (file) {
        (void)fprintf(file, "%s %lld %ld\n", process, now - started, resident_kib());
        (void)fclose(file);
    }
    return 0;
}

static int lap_in_host(spank_t spank, int count, char **arguments)
{
    return count == 1 ? lap(spank_remote(spank) ? "slurmstepd" : "srun", arguments[0]) : 0;
}

static int lap_in_first_task(spank_t spank, int count, char **arguments)
{
    int task = -1;

    spank_get_item(spank, S_TASK_ID, &task);
    return count == 1 && task == 0 ? lap("task", arguments[0]) : 0;
}

spank_f slurm_spank_init __attribute__((alias("lap_in_host")));
spank_f slurm_spank_init_post_opt __attribute__((alias("lap_in_host")));
spank_f slurm_spank_task_exit __attribute__((alias("lap_in_host")));
spank_f slurm_spank_task_init __attribute__((alias("lap_in_first_task")));
