#include "base/arena.h"

#include <setjmp.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

struct chunk {
    struct chunk *older;
    size_t size;
    max_align_t data[];
};

struct guard {
    struct guard *older;
    void (*release)(void *);
    max_align_t data[];
};

struct arena {
    struct chunk *chunk;
    /* Bytes taken of that chunk's data. */
    size_t used;
    struct guard *guard;
    jmp_buf *escape;
    struct file_root *file_root;
};

enum {
    FIRST_CAPACITY = 8
};

#ifdef SANITIZED

/* One malloc for each allocation, so that the sanitizers see every bound. */
enum {
    CHUNK_BYTES = 1
};

static void *take_memory(size_t size)
{
    return calloc(1, size);
}

static void return_memory(struct chunk *chunk)
{
    free(chunk);
}

#else

/* Not malloc: after a fork, each page that it touches in slurmstepd's ragged heap must be copied.
 * Pages that stay unused cost nothing. */
enum {
    CHUNK_BYTES = 256 << 10
};

static void *take_memory(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (memory == MAP_FAILED)
        return NULL;
    return memory;
}

static void return_memory(struct chunk *chunk)
{
    munmap(chunk, sizeof *chunk + chunk->size);
}

#endif

/* Zeroed memory, or NULL. */
static void *carve(struct arena *arena, size_t size)
{
    const size_t alignment = _Alignof(max_align_t);
    size_t start = (arena->used + alignment - 1) / alignment * alignment;

    if (size > SIZE_MAX / 2)
        return NULL;
    if (!arena->chunk || start + size > arena->chunk->size) {
        const size_t room = size > CHUNK_BYTES ? size : CHUNK_BYTES;
        struct chunk *chunk = take_memory(sizeof *chunk + room);
        if (!chunk)
            return NULL;
        chunk->older = arena->chunk;
        chunk->size = room;
        arena->chunk = chunk;
        start = 0;
    }
    arena->used = start + size;
    return (char *)arena->chunk->data + start;
}

/* The arena lives in its own oldest chunk. */
struct arena *arena_new(void)
{
    struct arena first = {0};
    struct arena *arena = carve(&first, sizeof *arena);

    if (arena)
        *arena = first;
    return arena;
}

void arena_free(struct arena *arena)
{
    if (!arena)
        return;
    for (struct guard *guard = arena->guard; guard; guard = guard->older)
        guard->release(guard->data);
    for (struct chunk *chunk = arena->chunk, *older = NULL; chunk; chunk = older) {
        older = chunk->older;
        return_memory(chunk);
    }
}

void arena_free_at(void *place)
{
    arena_free(*(struct arena **)place);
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

struct file_root **arena_file_root(struct arena *arena)
{
    return &arena->file_root;
}

_Noreturn void arena_exhausted(struct arena *arena)
{
    longjmp(*arena->escape, 1);
}

void *arena_array(struct arena *arena, size_t count, size_t size)
{
    size_t bytes = 0;
    void *memory = __builtin_mul_overflow(count, size, &bytes) ? NULL : carve(arena, bytes);

    if (!memory)
        arena_exhausted(arena);
    return memory;
}

void *arena_guard(struct arena *arena, size_t size, void (*release)(void *))
{
    struct guard *guard = arena_alloc(arena, sizeof *guard + size);

    guard->older = arena->guard;
    guard->release = release;
    arena->guard = guard;
    return guard->data;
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
