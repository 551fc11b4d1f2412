#include "elf/search.h"

#include <errno.h>

#include "base/file.h"

/* After this many searches, one listing is cheaper than more failed opens, and it keeps many
 * libraries over many directories linear. */
enum {
    SEARCHES_BEFORE_LISTING = 48
};

struct search_directory {
    const char *path;
    bool exists;
    unsigned searches;
    struct strings subdirectories;
    struct index *listing;
};

void search_path_add(const struct search *search, struct search_path *path, const char *directory)
{
    struct search_directory *known = index_get(search->directories, directory);

    if (!known) {
        known = arena_alloc(search->arena, sizeof *known);
        known->path = directory;
        index_put(search->directories, directory, known);
    }
    path->directories = arena_grow(search->arena, path->directories, path->count,
                                   sizeof(struct search_directory *));
    path->directories[path->count++] = known;
}

static void add_existing(struct arena *arena, struct strings *list, const char *parent,
                         struct strings names)
{
    for (size_t i = 0; i < names.count; i++) {
        const char *path = path_from(arena, parent, names.items[i]);
        if (file_is_directory(path_in_root(arena, path)))
            strings_add(arena, list, path);
    }
}

static void examine(const struct search *search, struct search_directory *directory)
{
    struct arena *arena = search->arena;
    const char *hwcaps = path_from(arena, directory->path, "glibc-hwcaps");

    /* The loader skips what is not a directory only if its path is absolute. Otherwise it tries
     * it and drops the rest of the list, so the caller must meet that error too. */
    const char *reached = path_in_root(arena, directory->path);
    directory->exists = directory->path[0] == '/' ? file_is_directory(reached)
                                                  : file_exists(reached) || errno == ENOTDIR;
    if (!directory->exists)
        return;
    if (file_is_directory(path_in_root(arena, hwcaps)))
        add_existing(arena, &directory->subdirectories, hwcaps, search->platform->hwcaps);
    add_existing(arena, &directory->subdirectories, directory->path,
                 search->platform->legacy_subdirectories);
}

static void take_listing(struct arena *arena, struct search_directory *directory)
{
    struct strings names;

    if (!file_list(arena, directory->path, &names))
        return;
    directory->listing = index_new(arena);
    for (size_t i = 0; i < names.count; i++)
        index_put(directory->listing, names.items[i], directory);
}

struct strings search_candidates(const struct search *search, struct search_directory *directory,
                                 const char *name)
{
    struct arena *arena = search->arena;
    struct strings files = {0};

    if (directory->searches++ == 0)
        examine(search, directory);
    if (!directory->exists)
        return files;
    if (directory->searches == SEARCHES_BEFORE_LISTING)
        take_listing(arena, directory);

    for (size_t i = 0; i < directory->subdirectories.count; i++)
        strings_add(arena, &files, path_from(arena, directory->subdirectories.items[i], name));
    if (!directory->listing || index_get(directory->listing, name))
        strings_add(arena, &files, path_from(arena, directory->path, name));
    return files;
}
