#include "board.h"

#include <limits.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "inspect/probe.h"

struct board *board_map(void)
{
    void *page = mmap(NULL, sizeof(struct board), PROT_READ | PROT_WRITE,
                      MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

    if (page == MAP_FAILED)
        return NULL;
    return page;
}

/* A bare futex, since a mutex or condition can be left locked by a task that is killed. */
bool board_advance(struct board *board, enum board_state from, enum board_state to)
{
    uint32_t expected = from;

    if (!atomic_compare_exchange_strong(&board->state, &expected, to))
        return false;
    if (to >= BOARD_READY)
        syscall(SYS_futex, &board->state, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
    return true;
}

void board_release(struct board *board)
{
    if (!board_advance(board, BOARD_EMPTY, BOARD_ABANDONED) &&
        !board_advance(board, BOARD_PLANNING, BOARD_ABANDONED))
        board_advance(board, BOARD_DECIDED, BOARD_READY);
}

bool board_wait(struct board *board, uint32_t patience_ms)
{
    for (;;) {
        const uint32_t state = atomic_load(&board->state);
        if (state >= BOARD_READY)
            return state == BOARD_READY;

        const int64_t deadline =
            clock_after_ms(patience_ms + (state == BOARD_DECIDED ? 2 * PROBE_TIMEOUT_MS : 0));
        while (atomic_load(&board->state) == state && clock_us() < deadline) {
            const struct timespec left = clock_left(deadline);
            syscall(SYS_futex, &board->state, FUTEX_WAIT, state, &left, NULL, 0);
        }
        board_advance(board, (enum board_state)state,
                      state == BOARD_DECIDED ? BOARD_READY : BOARD_ABANDONED);
    }
}
