#include "watch/pace.h"

enum {
    /* An Open MPI that aborts in MPI_Init lives for 25 ms. */
    SHORTEST_WAIT_US = 4000,
    /* For the first half minute the wait grows with the age, up to this; and then slowly on. */
    EARLY_WAIT_US = 100000,
    EARLY_DIVISOR = 4,
    LATE_DIVISOR = 300,
    /* The steady rate of CPU use: one part in this many, or 1.5 ms a second. */
    CPU_DIVISOR = 667,
    /* While processes keep changing, the credit may raise that to 1.9 ms a second. */
    BUSY_CPU_DIVISOR = 520,
    /* For the quick looks after each piece of news, and for reading processes. */
    CREDIT_US = 50000,
    QUICK_LOOKS_US = 1000000,
    /* Python may take half a second to load an MPI, and then use it for only 40 ms. */
    SUSPECT_WAIT_US = 15000,
    SUSPECT_LOOKS_US = 2000000,
    SETTLED_WAIT_US = 2000000,
};

static int64_t larger(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static int64_t smaller(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

struct pace pace_start(int64_t now)
{
    return (struct pace){now, now, now, CREDIT_US};
}

int64_t pace_wait(struct pace *pace, const struct look *look)
{
    const int64_t earned = (look->ended - pace->last_look) / CPU_DIVISOR;

    if (look->ended - pace->started >= PACE_LIMIT_US)
        return -1;
    pace->credit = smaller(pace->credit + earned, CREDIT_US) - look->cpu_time;
    pace->last_look = look->ended;
    if (look->found_news)
        pace->last_news = look->ended;

    const int64_t age = look->ended - pace->last_news;
    int64_t wait = larger(smaller(age / EARLY_DIVISOR, EARLY_WAIT_US), age / LATE_DIVISOR);
    if (look->has_suspect && age < SUSPECT_LOOKS_US)
        wait = smaller(wait, SUSPECT_WAIT_US);
    else if (age > QUICK_LOOKS_US)
        wait =
            larger(wait, look->cpu_time * (look->read_processes ? BUSY_CPU_DIVISOR : CPU_DIVISOR));
    if (look->is_settled)
        wait = larger(wait, smaller(age / EARLY_DIVISOR, SETTLED_WAIT_US));
    return larger(larger(wait, SHORTEST_WAIT_US), -pace->credit * CPU_DIVISOR);
}
