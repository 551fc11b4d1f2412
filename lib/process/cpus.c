#include "process/cpus.h"

#include <sched.h>

#include "base/bounds.h"
#include "base/file.h"
#include "base/number.h"
#include "process/process.h"

enum {
    /* The most that Linux can be built for. */
    MAX_CPUS = 8192,
    MAX_CHILDREN = 1024,
    /* A quarter of a second, which no idle helper thread uses soon. */
    BUSY_TICKS = 25,
};
#define SET_BYTES CPU_ALLOC_SIZE(MAX_CPUS)

static uint32_t count_of(const cpu_set_t *set)
{
    return (uint32_t)CPU_COUNT_S(SET_BYTES, set);
}

static const char *executable_of(struct arena *arena, pid_t pid)
{
    return file_link(arena, process_path(arena, pid, "exe"));
}

uint32_t process_cpus(struct arena *arena, pid_t pid)
{
    cpu_set_t *set = arena_alloc(arena, SET_BYTES);

    return sched_getaffinity(pid, SET_BYTES, set) == 0 ? count_of(set) : 0;
}

uint32_t process_cpus_of_ranks(struct arena *arena, pid_t launcher, uint32_t ranks)
{
    const char *launchers_file = executable_of(arena, launcher);
    pid_t *children = arena_array(arena, MAX_CHILDREN, sizeof *children);
    cpu_set_t *all = arena_alloc(arena, SET_BYTES);
    cpu_set_t *one = arena_alloc(arena, SET_BYTES);
    struct process process;
    uint32_t started = 0;

    if (!launchers_file || !process_read(arena, launcher, &process))
        return 0;

    const size_t count = process_children(arena, &process, children, MAX_CHILDREN);
    for (size_t i = 0; i < count; i++) {
        const char *file = executable_of(arena, children[i]);
        if (!file || text_is(file, launchers_file) ||
            sched_getaffinity(children[i], SET_BYTES, one) != 0)
            continue;
        CPU_OR_S(SET_BYTES, all, all, one);
        started++;
    }
    return started >= ranks ? count_of(all) : 0;
}

static const cpu_set_t *set_of(struct arena *arena, pid_t pid)
{
    cpu_set_t *set = arena_alloc(arena, SET_BYTES);

    sched_getaffinity(pid, SET_BYTES, set);
    return set;
}

uint32_t process_first_cpu(struct arena *arena, pid_t pid)
{
    const cpu_set_t *set = set_of(arena, pid);
    uint32_t cpu = 0;

    while (cpu < MAX_CPUS && !CPU_ISSET_S(cpu, SET_BYTES, set))
        cpu++;
    return cpu;
}

bool process_cpus_are_same(struct arena *arena, pid_t first, pid_t second)
{
    return CPU_EQUAL_S(SET_BYTES, set_of(arena, first), set_of(arena, second));
}

bool process_is_crowded(struct arena *arena, pid_t pid, uint32_t *cpus)
{
    cpu_set_t *all = arena_alloc(arena, SET_BYTES);
    struct strings threads = {0};
    uint32_t busy = 0;

    file_list(arena, process_path(arena, pid, "task"), &threads);
    for (size_t i = 0; i < threads.count && threads.count <= MAX_THREADS; i++) {
        const char *text =
            process_text(arena, pid, text_format(arena, "task/%s/stat", threads.items[i]));
        struct process thread;
        busy += text && process_parse_stat(text, &thread) && thread.user_time >= BUSY_TICKS;
        const cpu_set_t *own = set_of(arena, (pid_t)number32_or(threads.items[i], 0));
        CPU_OR_S(SET_BYTES, all, all, own);
    }
    *cpus = count_of(all);
    return *cpus > 0 && busy > *cpus;
}
