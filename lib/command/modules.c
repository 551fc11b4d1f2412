#include "command/modules.h"

#include <string.h>

#include "base/clock.h"
#include "base/env.h"
#include "base/file.h"

enum {
    /* A site has thousands of modules, often on a slow file system. */
    SEARCH_MS = 300,
    MAX_FILES = 4096,
    MAX_FILE_BYTES = 65536,
    /* CATEGORY/NAME/VERSION */
    MAX_DEPTH = 3,
    /* Of "libfftw3_mpi.so.3", a module's name is expected to hold "fftw". */
    STEM_BYTES = 4,
};

struct search {
    const char *library;
    const char *path;
    bool found;
};

/* Lua's and Tcl's punctuation both go, which leaves the same words of either. */
static struct strings words_of(struct arena *arena, const char *line)
{
    struct text bare = {.arena = arena};

    for (; *line; line++)
        text_add_bytes(&bare, line, !strchr("{}", *line));
    return strings_split(arena, bare.data, " \t\r(),=\"'[]");
}

/* The words as parts of one path, in which `root` or `$root/lib` may stand for a variable's value.
 */
static const char *path_of(struct arena *arena, struct strings words, struct strings variables)
{
    struct text path = {.arena = arena};

    for (size_t i = 0; i < words.count; i++) {
        const char *name = words.items[i] + (words.items[i][0] == '$');
        const size_t length = strcspn(name, "/");
        const char *value =
            path.length == 0 ? env_get(variables, text_slice(arena, name, length)) : NULL;
        if (value)
            text_addf(&path, "%s%s", value, name + length);
        else if (!text_among(words.items[i], "pathJoin file join .. :"))
            text_addf(&path, "%s%s", path.length > 0 ? "/" : "", words.items[i]);
    }
    return text_string(&path);
}

static bool adds_library(struct arena *arena, struct strings words, struct strings variables,
                         const char *library)
{
    while (words.count > 0 && !text_is(words.items[0], "LD_LIBRARY_PATH"))
        words = strings_from(words, 1);

    const struct strings directories =
        strings_split(arena, path_of(arena, strings_from(words, words.count > 0), variables), ":");
    for (size_t i = 0; i < directories.count; i++)
        if (directories.items[i][0] == '/' &&
            file_exists(path_from(arena, directories.items[i], library)))
            return true;
    return false;
}

static void read_module(struct arena *arena, void *context)
{
    struct search *search = context;
    const char *text = file_text(arena, search->path, MAX_FILE_BYTES);
    const struct strings lines = strings_split(arena, text, "\n");
    struct strings variables = {0};

    for (size_t i = 0; i < lines.count && !search->found; i++) {
        const struct strings words = words_of(arena, lines.items[i]);
        if (words.count < 3)
            continue;
        if (text_among(words.items[0], "local set"))
            variables = env_with(arena, variables, words.items[1],
                                 path_of(arena, strings_from(words, 2), variables));
        else if (text_among(words.items[0], "prepend_path append_path prepend-path append-path"))
            search->found = adds_library(arena, words, variables, search->library);
    }
}

struct entry {
    const char *root;
    const char *name;
    unsigned depth;
};

struct stack {
    struct entry *items;
    size_t count;
    size_t pushed;
};

static void push(struct arena *arena, struct stack *stack, struct entry entry)
{
    if (!stack->items)
        stack->items = arena_array(arena, MAX_FILES, sizeof entry);
    if (stack->pushed++ < MAX_FILES)
        stack->items[stack->count++] = entry;
}

/* The last name is pushed last, so that the latest version is read first. */
static void push_entries(struct arena *arena, struct stack *stack, struct entry parent,
                         struct strings names, const char *stem)
{
    for (size_t i = 0; i < names.count && parent.depth < MAX_DEPTH; i++)
        if (names.items[i][0] != '.' && (parent.depth > 0 || strcasestr(names.items[i], stem)))
            push(arena, stack,
                 (struct entry){parent.root,
                                parent.depth > 0 ? path_from(arena, parent.name, names.items[i])
                                                 : names.items[i],
                                parent.depth + 1});
}

/* Among the modules whose names hold `stem`. */
static const char *search_modules(struct arena *arena, struct strings roots, const char *library,
                                  const char *stem, int64_t deadline)
{
    struct stack stack = {0};

    for (size_t i = roots.count; i-- > 0;)
        push(arena, &stack, (struct entry){roots.items[i], "."});
    while (stack.count > 0 && clock_us() < deadline) {
        const struct entry entry = stack.items[--stack.count];
        struct search search = {library, path_from(arena, entry.root, entry.name)};
        struct strings names;
        if (file_list(arena, search.path, &names))
            push_entries(arena, &stack, entry, names, stem);
        else if (arena_run(read_module, &search) && search.found)
            return text_slice(arena, entry.name,
                              strlen(entry.name) -
                                  (text_ends(entry.name, ".lua") ? strlen(".lua") : 0));
    }
    return NULL;
}

const char *module_with_library(struct arena *arena, struct strings env, const char *library)
{
    const struct strings roots = strings_split(arena, env_get(env, "MODULEPATH"), ":");
    const int64_t deadline = clock_after_ms(SEARCH_MS);
    const char *name = library + (text_starts(library, "lib") ? strlen("lib") : 0);
    const size_t length = strcspn(name, "._-");
    const char *related = search_modules(
        arena, roots, library, text_slice(arena, name, length < STEM_BYTES ? length : STEM_BYTES),
        deadline);

    return related ? related : search_modules(arena, roots, library, "", deadline);
}
