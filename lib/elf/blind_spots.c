#include "elf/blind_spots.h"

#include <string.h>
#include <sys/auxv.h>
#include <sys/xattr.h>

#include "base/env.h"
#include "base/file.h"
#include "base/index.h"
#include "elf/ldcache.h"
#include "elf/tables.h"

enum {
    MAX_VARIANT_DIRECTORIES = 256,
    MAX_VARIANT_FILES = 65536,
};

/* Before 2.37, glibc searches any combination of these below each directory, if the processor
 * qualifies; and the platform's name. */
static const char legacy_names[] = "tls x86_64 haswell xeon_phi avx512_1 atomics altivec dfp";

static struct strings needed_names(struct arena *arena, struct closure closure)
{
    struct index *seen = index_new(arena);
    struct strings names = {0};

    for (size_t i = 0; i < closure.count; i++) {
        const struct strings needed = closure.objects[i]->needed;
        for (size_t j = 0; j < needed.count; j++) {
            if (index_get(seen, needed.items[j]) || strchr(needed.items[j], '/'))
                continue;
            index_put(seen, needed.items[j], seen);
            strings_add(arena, &names, needed.items[j]);
        }
    }
    return names;
}

static void add_subdirectories(struct arena *arena, struct strings *found, const char *parent,
                               struct strings names)
{
    for (size_t i = 0; i < names.count && found->count < MAX_VARIANT_DIRECTORIES; i++)
        if (file_is_directory(path_from(arena, parent, names.items[i])))
            strings_add(arena, found, path_from(arena, parent, names.items[i]));
}

static struct strings variant_directories(struct arena *arena, struct strings searched)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel gives this address as a number */
    const char *platform = (const char *)getauxval(AT_PLATFORM);
    struct strings legacy = strings_split(arena, legacy_names, " ");
    struct strings found = {0};

    if (platform && !strings_has(legacy, platform))
        strings_add(arena, &legacy, platform);
    for (size_t i = 0; i < searched.count; i++) {
        const char *hwcaps = path_from(arena, searched.items[i], "glibc-hwcaps");
        struct strings levels;
        if (!file_is_directory(searched.items[i]))
            continue;
        if (file_list(arena, hwcaps, &levels))
            add_subdirectories(arena, &found, hwcaps, levels);
        add_subdirectories(arena, &found, searched.items[i], legacy);
    }
    for (size_t i = 0; i < found.count; i++)
        add_subdirectories(arena, &found, found.items[i], legacy);
    return found;
}

static const char *variant_doubt(struct arena *arena, const struct loader *loader,
                                 struct strings names)
{
    const struct strings directories = variant_directories(arena, loader_directories(loader));

    if (directories.count >= MAX_VARIANT_DIRECTORIES ||
        directories.count * names.count > MAX_VARIANT_FILES)
        return "the library directories have too many variants for particular processors";
    for (size_t i = 0; i < directories.count; i++) {
        for (size_t j = 0; j < names.count; j++) {
            const char *path = path_from(arena, directories.items[i], names.items[j]);
            if (file_exists(path))
                return text_format(arena, "on some processors the loader takes %s", path);
        }
    }
    return NULL;
}

static const char *cache_doubt(struct arena *arena, struct strings names)
{
    struct file cache;

    if (!file_map(arena, LDCACHE_PATH, &cache))
        return NULL;
    for (size_t i = 0; i < names.count; i++)
        if (!ldcache_is_plain((struct span){cache.bytes, cache.size}, names.items[i]))
            return text_format(arena, "%s may have another %s for this processor", LDCACHE_PATH,
                               names.items[i]);
    return NULL;
}

static const char *object_doubt(struct arena *arena, struct closure closure)
{
    const struct object *executable = closure.objects[0];

    if (tables_have(executable->tables, DT_AUDIT) || tables_have(executable->tables, DT_DEPAUDIT))
        return "the program has an audit library, which can redirect the loader";
    if (getxattr(executable->path, "security.capability", NULL, 0) > 0)
        return "the program has capabilities, so the loader ignores LD_LIBRARY_PATH";
    for (size_t i = 0; i < closure.count; i++) {
        const struct object *object = closure.objects[i];
        /* The first still uses the cache's entries for other directories. */
        if (object->no_default_directories || tables_have(object->tables, DT_FILTER) ||
            tables_have(object->tables, DT_AUXILIARY))
            return text_format(arena, "%s changes how the loader searches", object->path);
    }
    return NULL;
}

const char *loader_blind_spot(struct arena *arena, const struct loader *loader, struct strings env)
{
    const struct closure closure = loader_closure(loader);
    const struct strings names = needed_names(arena, closure);
    const char *doubt = object_doubt(arena, closure);

    if (env_value(env, "LD_AUDIT"))
        return "LD_AUDIT names a library that can redirect the loader";
    if (!doubt)
        doubt = cache_doubt(arena, names);
    return doubt ? doubt : variant_doubt(arena, loader, names);
}
