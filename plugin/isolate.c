#include "isolate.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "child.h"

struct isolation {
    bool (*work)(struct arena *, void *);
    void *context;
    uint32_t timeout_ms;
    bool succeeded;
};

static void do_work(struct arena *arena, void *context)
{
    struct isolation *isolation = context;

    isolation->succeeded = isolation->work(arena, isolation->context);
}

static void run(const struct child *child)
{
    struct isolation *isolation = child->context;

    child_settle(child, -1, -1, isolation->timeout_ms);
    arena_run(do_work, isolation);
    _exit(isolation->succeeded && write(STDOUT_FILENO, "", 1) == 1 ? EXIT_SUCCESS : EXIT_FAILURE);
}

bool isolate(bool (*work)(struct arena *, void *), void *context, uint32_t timeout_ms)
{
    const int64_t deadline = clock_after_ms(timeout_ms);
    struct isolation isolation = {work, context, timeout_ms};
    struct child child = {run, &isolation};
    char answer = 0;

    if (!child_start(&child))
        return false;

    const bool succeeded = child_read(&child, &answer, 1, deadline) == 1;
    child_finish(&child, child.late);
    return succeeded;
}
