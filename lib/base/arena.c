#include "base/arena.h"

#include <setjmp.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* One malloc for each allocation, so that sanitizers see every bound. */
struct block {
    struct block *older;
    void (*release)(void *);
    max_align_t data[];
};

struct arena {
    struct block *newest;
    jmp_buf *escape;
};

enum {
    FIRST_CAPACITY = 8
};

struct arena *arena_new(void)
{
    return calloc(1, sizeof(struct arena));
}

void arena_free(struct arena *arena)
{
    while (arena && arena->newest) {
        struct block *block = arena->newest;
        arena->newest = block->older;
        if (block->release)
            block->release(block->data);
        free(block);
    }
    free(arena);
}

bool arena_try(struct arena *arena, void (*work)(struct arena *, void *), void *context)
{
    jmp_buf escape;
    jmp_buf *const outer = arena->escape;

    arena->escape = &escape;
    if (setjmp(escape)) {
        arena->escape = outer;
        return false;
    }
    work(arena, context);
    arena->escape = outer;
    return true;
}

bool arena_run(void (*work)(struct arena *, void *), void *context)
{
    struct arena *arena = arena_new();
    const bool done = arena && arena_try(arena, work, context);

    arena_free(arena);
    return done;
}

_Noreturn void arena_exhausted(struct arena *arena)
{
    longjmp(*arena->escape, 1);
}

void *arena_guard(struct arena *arena, size_t size, void (*release)(void *))
{
    struct block *block = size < SIZE_MAX / 2 ? calloc(1, sizeof *block + size) : NULL;

    if (!block)
        arena_exhausted(arena);
    block->older = arena->newest;
    block->release = release;
    arena->newest = block;
    return block->data;
}

void *arena_array(struct arena *arena, size_t count, size_t size)
{
    size_t bytes = 0;

    if (__builtin_mul_overflow(count, size, &bytes))
        arena_exhausted(arena);
    return arena_guard(arena, bytes, NULL);
}

void *arena_grow(struct arena *arena, void *items, size_t count, size_t size)
{
    if (!items)
        return arena_array(arena, FIRST_CAPACITY + 1, size);
    /* Capacities are powers of two, so the count alone tells when the array is full. */
    if (count < FIRST_CAPACITY || (count & (count - 1)) != 0)
        return items;
    return memcpy(arena_array(arena, 2 * count + 1, size), items, count * size);
}
