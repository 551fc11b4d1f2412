/* Memory and other resources that all end together. */
#ifndef HPCCHECK_ARENA_H
#define HPCCHECK_ARENA_H

#include <stdbool.h>
#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

struct arena;

/* Returns NULL if there is no memory. */
struct arena *arena_new(void);

/* Runs what was deferred, newest first, and frees everything. Accepts NULL. */
void arena_free(struct arena *arena);

/* For arena_guard(): frees the arena, if any, that `place` points to. */
void arena_free_at(void *place);

/* Calls `work`, the only place where the arena may be used. Returns false if memory ran out,
 * which abandons `work` on the spot: no allocation below it needs checking. */
bool arena_try(struct arena *arena, void (*work)(struct arena *, void *), void *context);

/* arena_try() on an arena that is freed afterwards. */
bool arena_run(void (*work)(struct arena *, void *), void *context);

/* Zeroed memory for `count` items. */
void *arena_array(struct arena *arena, size_t count, size_t size) __attribute__((returns_nonnull));

static inline void *arena_alloc(struct arena *arena, size_t size)
{
    return arena_array(arena, 1, size);
}

/* For an array that started as NULL and has only been grown here: returns it with room for one
 * more item and a zeroed one after that. */
void *arena_grow(struct arena *arena, void *items, size_t count, size_t size)
    __attribute__((returns_nonnull));

/* Zeroed memory that `release` is given when the arena is freed. Asking for it before acquiring a
 * resource leaves no moment at which the resource could be lost. */
void *arena_guard(struct arena *arena, size_t size, void (*release)(void *))
    __attribute__((returns_nonnull));

/* Where lib/base/file.c keeps this arena's root directory; NULL for the process's own. */
struct file_root **arena_file_root(struct arena *arena);

/* Abandons the work as if an allocation had failed, for when another library's did. */
_Noreturn void arena_exhausted(struct arena *arena);

#endif
