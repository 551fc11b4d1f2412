#include "shared_page.h"

#include <limits.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"

struct shared_page *shared_page_map(void)
{
    void *page = mmap(NULL, sizeof(struct shared_page), PROT_READ | PROT_WRITE,
                      MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

    if (page == MAP_FAILED)
        return NULL;
    return page;
}

/* A bare futex, since a mutex or condition can be left locked by a task that is killed. */
bool shared_page_advance(struct shared_page *page, enum page_state from, enum page_state to)
{
    uint32_t expected = from;

    if (!atomic_compare_exchange_strong(&page->state, &expected, to))
        return false;
    if (to >= PAGE_READY)
        syscall(SYS_futex, &page->state, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
    return true;
}

void shared_page_release(struct shared_page *page)
{
    if (!shared_page_advance(page, PAGE_EMPTY, PAGE_ABANDONED) &&
        !shared_page_advance(page, PAGE_PLANNING, PAGE_ABANDONED))
        shared_page_advance(page, PAGE_DECIDED, PAGE_READY);
}

bool shared_page_wait(struct shared_page *page, uint32_t patience_ms)
{
    for (;;) {
        const uint32_t state = atomic_load(&page->state);
        if (state >= PAGE_READY)
            return state == PAGE_READY;

        const int64_t deadline =
            clock_after_ms(patience_ms + (state == PAGE_DECIDED ? PLAN_PROBES_MS : 0));
        while (atomic_load(&page->state) == state && clock_us() < deadline) {
            const struct timespec left = clock_left(deadline);
            syscall(SYS_futex, &page->state, FUTEX_WAIT, state, &left, NULL, 0);
        }
        shared_page_advance(page, (enum page_state)state,
                            state == PAGE_DECIDED ? PAGE_READY : PAGE_ABANDONED);
    }
}
