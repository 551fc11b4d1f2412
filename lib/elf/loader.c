#include "elf/loader.h"

#include <errno.h>
#include <stdint.h>
#include <string.h>
#include <sys/xattr.h>

#include "base/bounds.h"
#include "base/env.h"
#include "base/file.h"
#include "base/number.h"
#include "elf/binding.h"
#include "elf/flaws.h"
#include "elf/ldcache.h"
#include "elf/search.h"

/* A loaded object. `object` is first, so that a pointer to it is a pointer to its link. */
struct link {
    struct object object;
    struct link *parent;
    unsigned depth;
    struct span bytes;
    const char *identity;
    bool in_closure;
    bool has_paths;
    /* From RPATH or RUNPATH: an object has only one. */
    struct search_path paths;
};

struct loader {
    struct arena *arena;
    struct strings env;
    const char *directory;
    struct platform platform;
    struct search search;
    struct search_path library_path;
    struct search_path defaults;
    bool uses_cache;
    struct span cache;
    /* Loaded objects by every name that they answer to, and by device and inode. */
    struct index *names;
    struct index *files;
    struct closure closure;
    size_t expanded;
    struct strings directories;
    const char *problem;
    /* What the latest search has met, and what has ended the loading. */
    struct load_fault met;
    struct load_fault fault;
};

static void PRINTF_LIKE(2, 3) give_up(struct loader *loader, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    if (!loader->problem)
        loader->problem = text_vformat(loader->arena, format, arguments);
    va_end(arguments);
}

static struct link *program_link(const struct loader *loader)
{
    return (struct link *)loader->closure.objects[0];
}

/* Moves past NAME or {NAME}. */
static bool take_token(const char **cursor, const char *name)
{
    const bool braced = **cursor == '{';

    if (!text_starts(*cursor + braced, name))
        return false;
    const char *end = *cursor + braced + strlen(name);
    const bool word_goes_on = *end == '_' || (*end >= '0' && *end <= '9') ||
                              ((*end | 0x20) >= 'a' && (*end | 0x20) <= 'z');
    if (braced ? *end != '}' : word_goes_on)
        return false;
    *cursor = end + braced;
    return true;
}

static const char *origin_of(const struct loader *loader, const struct link *link)
{
    /* The kernel resolves links for the executable. A library's origin is where it was found. */
    const char *path = link->object.path;

    return path_directory(loader->arena,
                          link == program_link(loader) ? path_real(loader->arena, path) : path);
}

static bool starts_at_origin(const char *path)
{
    return *path++ == '$' && take_token(&path, "ORIGIN");
}

static const char *expand(struct loader *loader, const struct link *link, const char *path)
{
    struct text text = {.arena = loader->arena};
    const bool from_origin = starts_at_origin(path);

    for (const char *dollar = strchr(path, '$'); dollar; dollar = strchr(path, '$')) {
        text_add_bytes(&text, path, (size_t)(dollar - path));
        path = dollar + 1;
        if (take_token(&path, "ORIGIN"))
            text_add(&text, origin_of(loader, link));
        else if (take_token(&path, "LIB"))
            text_add(&text, loader->platform.lib);
        else if (take_token(&path, "PLATFORM"))
            give_up(loader, "a library path uses $PLATFORM");
        else
            text_add(&text, "$");
    }
    text_add(&text, path);
    return path_from(loader->arena, from_origin ? NULL : loader->directory,
                     text.length > 0 ? text.data : ".");
}

static void add_directory(struct loader *loader, struct search_path *path, const char *directory)
{
    strings_add(loader->arena, &loader->directories, directory);
    search_path_add(&loader->search, path, directory);
}

static struct search_path parse_path(struct loader *loader, const struct link *link,
                                     const char *list, const char *separators)
{
    const struct strings entries =
        strings_fields(loader->arena, list && *list ? list : NULL, separators);
    struct search_path path = {0};

    if (entries.count > MAX_SEARCH_DIRECTORIES)
        give_up(loader, "a library path is past the limit of %d directories",
                MAX_SEARCH_DIRECTORIES);
    for (size_t i = 0; i < entries.count && !loader->problem; i++)
        add_directory(loader, &path, expand(loader, link, entries.items[i]));
    return path;
}

static struct search_path paths_of(struct loader *loader, struct link *link)
{
    if (!link->has_paths) {
        const struct object *object = &link->object;
        link->paths =
            parse_path(loader, link, object->rpath ? object->rpath : object->runpath, ":");
        link->has_paths = true;
    }
    return link->paths;
}

static void note_unusable(struct loader *loader, const char *path, enum object_status status)
{
    if (status == OBJECT_TOO_MANY_SYMBOLS)
        give_up(loader, "%s is past the limit of %d symbols", path, MAX_SYMBOLS);
    else if (status == OBJECT_FOREIGN)
        give_up(loader, "%s is for another architecture", path);
    else if (status == OBJECT_DAMAGED)
        give_up(loader, "%s is truncated or damaged", path);
    else
        give_up(loader, "%s is not an ELF file", path);
}

static const char *identity_of(struct arena *arena, const struct file *file)
{
    return text_format(arena, "%ju,%ju", (uintmax_t)file->status.st_dev,
                       (uintmax_t)file->status.st_ino);
}

static void pass_over(struct loader *loader, const char *path, const char *flaw)
{
    if (!loader->met.kind)
        loader->met = (struct load_fault){FAULT_NO_LIBRARY, .path = path, .flaw = flaw};
}

static void stop_at(struct loader *loader, const char *path, const char *flaw)
{
    if (!loader->problem)
        loader->met = (struct load_fault){FAULT_BAD_LIBRARY, .path = path, .flaw = flaw};
    give_up(loader, "%s %s", path, flaw);
}

static void note_unreadable(struct loader *loader, const char *path, bool searching)
{
    const int error = errno;

    if (searching && error == EISDIR)
        stop_at(loader, path, "is a directory");
    else if (!searching || (error != ENOENT && error != EACCES))
        give_up(loader, "cannot read %s: %s", path, strerror(error));
    else if (error == EACCES && file_exists(path))
        pass_over(loader, path, "is not readable for you");
}

static bool is_usable_library(struct loader *loader, const struct object *object, struct span bytes,
                              enum object_status status)
{
    if (status == OBJECT_FOREIGN) {
        pass_over(loader, object->path, flaw_of_foreign(bytes));
        return false;
    }

    const char *flaw = flaw_of_library(bytes, status == OBJECT_OK ? object : NULL);
    if (flaw)
        stop_at(loader, object->path, flaw);
    else if (status != OBJECT_OK)
        note_unusable(loader, object->path, status);
    return status == OBJECT_OK && !flaw;
}

/* NULL with no problem means that a search goes on, as it does past a file that is absent,
 * forbidden or for another architecture. */
static struct link *open_link(struct loader *loader, const char *path, bool searching)
{
    struct arena *arena = loader->arena;
    struct file file;

    if (!file_map(arena, path, &file)) {
        note_unreadable(loader, path, searching);
        return NULL;
    }
    const char *identity = identity_of(arena, &file);
    struct link *link = index_get(loader->files, identity);
    if (link)
        return link;
    if (!searching && loader->closure.count == 0 && (file.status.st_mode & (S_ISUID | S_ISGID)))
        give_up(loader, "%s is set-ID, so the loader ignores the environment", path);
    /* CAP_IPC_LOCK also frees it of the memlock limit. */
    if (!searching && loader->closure.count == 0 &&
        getxattr(path_in_root(arena, path), "security.capability", NULL, 0) > 0)
        give_up(loader, "%s has capabilities, so the loader ignores the environment", path);

    link = arena_alloc(arena, sizeof *link);
    link->object.path = path;
    link->bytes = (struct span){file.bytes, file.size};
    link->identity = identity;
    link->object.from_system =
        strings_has(loader->platform.default_directories, path_directory(arena, path));

    const enum object_status status = object_parse(arena, link->bytes, &link->object);
    if (searching)
        return is_usable_library(loader, &link->object, link->bytes, status) ? link : NULL;
    if (status != OBJECT_OK)
        note_unusable(loader, path, status);
    return status == OBJECT_OK ? link : NULL;
}

static struct link *first_usable(struct loader *loader, struct strings files)
{
    struct link *link = NULL;

    for (size_t i = 0; i < files.count && !link && !loader->problem; i++)
        link = open_link(loader, files.items[i], true);
    return link;
}

static struct link *search_in(struct loader *loader, struct search_path path, const char *name)
{
    struct link *link = NULL;

    for (size_t i = 0; i < path.count && !link && !loader->problem; i++)
        link = first_usable(loader, search_candidates(&loader->search, path.directories[i], name));
    return link;
}

static struct link *search_system(struct loader *loader, const char *name)
{
    struct file cache;

    if (loader->uses_cache && !loader->cache.bytes && file_map(loader->arena, LDCACHE_PATH, &cache))
        loader->cache = (struct span){cache.bytes, cache.size};
    struct link *link = first_usable(
        loader, ldcache_lookup(loader->arena, loader->cache, loader->platform.hwcaps, name));
    return link ? link : search_in(loader, loader->defaults, name);
}

/* The order of ld.so(8). */
static struct link *find(struct loader *loader, struct link *caller, const char *name)
{
    /* A name with $ORIGIN means another file to each object. */
    struct link *link = strchr(name, '$') ? NULL : index_get(loader->names, name);

    if (link)
        return link;
    if (strchr(name, '/'))
        return open_link(loader, expand(loader, caller, name), true);
    if (!caller->object.runpath)
        for (struct link *heir = caller; heir && !link; heir = heir->parent)
            if (heir->object.rpath)
                link = search_in(loader, paths_of(loader, heir), name);
    if (!link)
        link = search_in(loader, loader->library_path, name);
    if (!link && caller->object.runpath)
        link = search_in(loader, paths_of(loader, caller), name);
    if (!link && !caller->object.no_default_directories)
        link = search_system(loader, name);
    return link;
}

static void admit(struct loader *loader, struct link *link, struct link *parent, const char *name)
{
    struct closure *closure = &loader->closure;

    index_put(loader->names, name, link);
    if (link->in_closure)
        return;
    link->in_closure = true;
    link->parent = parent;
    link->depth = parent ? parent->depth + 1 : 0;
    if (closure->count > MAX_LIBRARIES)
        give_up(loader, "it is past the limit of %d libraries", MAX_LIBRARIES);
    if (link->depth > MAX_LIBRARY_DEPTH)
        give_up(loader, "its libraries are past the depth limit of %d", MAX_LIBRARY_DEPTH);
    if (link->object.soname)
        index_put(loader->names, link->object.soname, link);
    index_put(loader->files, link->identity, link);
    closure->objects =
        arena_grow(loader->arena, closure->objects, closure->count, sizeof(struct object *));
    closure->objects[closure->count++] = &link->object;
}

static void note_missing(struct loader *loader, const struct object *needer, const char *name)
{
    if (text_starts(name, "linux-vdso") || text_is(name, "linux-gate.so.1"))
        give_up(loader, "%s needs %s, which the kernel supplies", needer->path, name);
    /* After any other problem, the search has not run its course. */
    if (loader->uses_cache && (!loader->problem || loader->met.kind == FAULT_BAD_LIBRARY)) {
        loader->fault = loader->met;
        loader->fault.kind = loader->problem ? FAULT_BAD_LIBRARY : FAULT_NO_LIBRARY;
        loader->fault.needer = needer;
        loader->fault.name = name;
    }
    give_up(loader, "%s, which %s needs, was not found", name, needer->path);
}

static void load_dependencies(struct loader *loader, struct link *link)
{
    struct object *object = &link->object;

    object->dependencies = arena_array(loader->arena, object->needed.count, sizeof(void *));
    for (size_t i = 0; i < object->needed.count && !loader->problem; i++) {
        const char *name = object->needed.items[i];
        loader->met = (struct load_fault){FAULT_NONE};
        struct link *dependency = find(loader, link, name);
        if (!dependency) {
            note_missing(loader, object, name);
            return;
        }
        admit(loader, dependency, link, name);
        object->dependencies[object->dependency_count++] = &dependency->object;
    }
}

static const char *complete_closure(struct loader *loader)
{
    while (loader->expanded < loader->closure.count && !loader->problem)
        load_dependencies(loader, (struct link *)loader->closure.objects[loader->expanded++]);
    return loader->problem;
}

static void preload(struct loader *loader, const char *list)
{
    const struct strings names = strings_split(loader->arena, list, " :\t\n");

    for (size_t i = 0; i < names.count && !loader->problem; i++) {
        /* The loader goes on without one that is missing. */
        struct link *link = find(loader, program_link(loader), names.items[i]);
        if (link) {
            link->object.preloaded = true;
            admit(loader, link, program_link(loader), names.items[i]);
        }
    }
}

/* Another loader (Nix, Gentoo Prefix, musl) has a cache and defaults that we cannot see. */
static void choose_system_paths(struct loader *loader, const char *interpreter)
{
    struct strings defaults = loader->platform.default_directories;
    const char *own = loader->platform.interpreter;
    struct link *link = open_link(loader, interpreter, false);

    if (!link && interpreter[0] == '/' && !file_exists(interpreter) && errno == ENOENT)
        loader->fault =
            (struct load_fault){FAULT_NO_INTERPRETER, &program_link(loader)->object, interpreter};
    /* It is loaded before anything is searched for. */
    if (link && link->object.soname)
        index_put(loader->names, link->object.soname, link);
    loader->uses_cache =
        text_is(interpreter, own) ||
        (own && text_is(path_real(loader->arena, interpreter), path_real(loader->arena, own)));
    if (!loader->uses_cache) {
        defaults = (struct strings){0};
        strings_add(loader->arena, &defaults, path_directory(loader->arena, interpreter));
    }
    for (size_t i = 0; i < defaults.count; i++)
        add_directory(loader, &loader->defaults, defaults.items[i]);
}

struct loader *loader_new(struct arena *arena, struct strings env, const char *directory)
{
    struct loader *loader = arena_alloc(arena, sizeof *loader);

    *loader = (struct loader){
        .arena = arena,
        .env = env,
        .directory = directory,
        .platform = platform_describe(arena),
        .search = {arena, &loader->platform, index_new(arena)},
        .names = index_new(arena),
        .files = index_new(arena),
    };
    return loader;
}

void loader_assume(struct loader *loader, const char *path)
{
    struct link *link = open_link(loader, path, true);

    loader->problem = NULL;
    if (!link)
        return;
    index_put(loader->files, link->identity, link);
    index_put(loader->names, link->object.soname ? link->object.soname : path_base(path), link);
    /* Little of it is read again, and a process may have hundreds of libraries. */
    file_drop_pages(link->bytes.bytes, link->bytes.size);
}

const char *loader_run(struct loader *loader, const char *path)
{
    struct link *program = open_link(loader, path, false);

    if (!program)
        return loader->problem;
    admit(loader, program, NULL, path);
    if (!program->object.interpreter) {
        if (program->object.needed.count > 0)
            give_up(loader, "%s is a library, not a program", path);
        return loader->problem;
    }
    choose_system_paths(loader, program->object.interpreter);
    loader->library_path =
        parse_path(loader, program, env_get(loader->env, "LD_LIBRARY_PATH"), ":;");
    preload(loader, env_get(loader->env, "LD_PRELOAD"));
    preload(loader, file_text(loader->arena, "/etc/ld.so.preload", MAX_PARAMETER_FILE_BYTES));
    return complete_closure(loader);
}

struct load_fault loader_fault(struct loader *loader)
{
    if (loader->problem || !loader->uses_cache)
        return loader->fault;
    return binding_fault(loader->arena, loader->closure, loader->platform.isa_level);
}

struct strings loader_directories(const struct loader *loader)
{
    return loader->directories;
}

const char *loader_add(struct loader *loader, const char *path)
{
    struct link *link = open_link(loader, path, false);

    if (link)
        admit(loader, link, program_link(loader), path);
    return complete_closure(loader);
}

struct closure loader_closure(const struct loader *loader)
{
    return loader->closure;
}

const struct object *loader_peek(struct loader *loader, const struct object *caller,
                                 const char *name)
{
    struct link *link = find(loader, (struct link *)caller, name);

    loader->problem = NULL;
    return link ? &link->object : NULL;
}

const struct object *closure_exporter(struct closure closure, const char *name)
{
    for (size_t i = 0; i < closure.count; i++)
        if (object_exports(closure.objects[i], name))
            return closure.objects[i];
    return NULL;
}
