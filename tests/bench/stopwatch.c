/* Two SPANK plugins, to be listed before and after the one under test. The second is built with
 * -DSTOP and linked to the first. To the file that is its argument, it appends the time between
 * them in each phase, and the process's memory. */
#include <slurm/spank.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

SPANK_PLUGIN(stopwatch, 1)

static long long now_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

#ifndef STOP

long long stopwatch_started;

__attribute__((constructor)) static void start_loading(void)
{
    stopwatch_started = now_ns();
}

static int lap(const char *phase, char **arguments)
{
    (void)phase;
    (void)arguments;
    stopwatch_started = now_ns();
    return 0;
}

#else

extern long long stopwatch_started;
static long long loading_ns;

__attribute__((constructor)) static void stop_loading(void)
{
    loading_ns = now_ns() - stopwatch_started;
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

static int lap(const char *phase, char **arguments)
{
    const long long elapsed = now_ns() - stopwatch_started;
    FILE *file = fopen(arguments[0], "ae");

    if (!file)
        return 0;
    (void)fprintf(file, "loading %lld 0\n%s %lld %ld\n", loading_ns, phase, elapsed,
                  resident_kib());
    (void)fclose(file);
    loading_ns = 0;
    return 0;
}

#endif

static int lap_in_host(spank_t spank, int count, char **arguments)
{
    (void)count;
    return lap(spank_remote(spank) ? "slurmstepd" : "srun", arguments);
}

static int lap_at_end(spank_t spank, int count, char **arguments)
{
    (void)spank;
    (void)count;
    return lap("end", arguments);
}

static int lap_in_first_task(spank_t spank, int count, char **arguments)
{
    int task = -1;

    (void)count;
    spank_get_item(spank, S_TASK_ID, &task);
    return task == 0 ? lap("task", arguments) : 0;
}

spank_f slurm_spank_init __attribute__((alias("lap_in_host")));
spank_f slurm_spank_init_post_opt __attribute__((alias("lap_in_host")));
spank_f slurm_spank_task_exit __attribute__((alias("lap_at_end")));
spank_f slurm_spank_task_init_privileged __attribute__((alias("lap_in_first_task")));
spank_f slurm_spank_task_init __attribute__((alias("lap_in_first_task")));
