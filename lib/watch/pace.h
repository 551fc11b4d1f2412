/* When the watcher looks next. No I/O. */
#ifndef HPCCHECK_PACE_H
#define HPCCHECK_PACE_H

#include <stdbool.h>
#include <stdint.h>

/* How long a step is watched at most. */
#define PACE_LIMIT_US INT64_C(3600000000)

/* All times are in microseconds, in clock_us()'s terms. */
struct pace {
    int64_t started;
    /* When a launcher or an MPI program was last found, or a script went on to its next command. */
    int64_t last_news;
    int64_t last_look;
    /* The CPU time that may still be spent beyond the steady rate. It can be negative. */
    int64_t credit;
};

/* One look. */
struct look {
    int64_t ended;
    int64_t cpu_time;
    /* A process was new, or had changed, and so had to be read. */
    bool read_processes;
    bool found_news;
    /* A process has a finding that only waits for it to start its MPI. */
    bool has_suspect;
    /* It is known what runs, so only a state that lasts is still of interest. */
    bool is_settled;
};

struct pace pace_start(int64_t now);

/* How long to wait after that look; or -1 when it is time to stop. */
int64_t pace_wait(struct pace *pace, const struct look *look);

#endif
