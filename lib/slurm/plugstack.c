#include "slurm/plugstack.h"

#include <errno.h>

#include "base/file.h"
#include "elf/object.h"
#include "slurm/conf.h"

/* A plugin can call these after hpccheck has looked, wherever it is listed. */
static const char command_calls[] =
    "spank_prepend_task_argv execve execv execvp execvpe execl execlp execle fexecve execveat "
    "chroot pivot_root setns unshare mount";
static const char variable_calls[] = "spank_setenv spank_unsetenv";

static const char *first_import(const struct object *object, const char *names)
{
    for (size_t i = 0; i < object->import_count; i++)
        if (text_among(object->imports[i].name, names))
            return object->imports[i].name;
    return NULL;
}

static void read_powers(struct arena *arena, struct spank_plugin *plugin, bool is_later)
{
    struct object object = {0};
    struct file file;

    if (!file_map(arena, plugin->path, &file)) {
        /* Slurm cannot load a file that does not exist. */
        plugin->may_change_command = errno == ENOENT ? NULL : "it cannot be read";
        return;
    }
    if (object_parse(arena, (struct span){file.bytes, file.size}, &object) != OBJECT_OK)
        return;

    const char *call = first_import(&object, command_calls);
    plugin->may_change_command = call ? text_format(arena, "it calls %s", call) : NULL;
    plugin->may_change_variables = is_later && first_import(&object, variable_calls);
}

static const char *locate(struct arena *arena, struct strings directories, const char *name)
{
    for (size_t i = 0; i < directories.count; i++) {
        const char *path = path_from(arena, directories.items[i], name);
        if (file_exists(path) || errno != ENOENT)
            return path;
    }
    return name;
}

struct plugstack plugstack_read(struct arena *arena, const char *path, struct strings directories)
{
    const struct conf_lines lines = conf_read(arena, path);
    struct plugstack stack = {path, .unread = lines.unread};
    bool is_later = false;

    for (size_t i = 0; i < lines.count; i++) {
        const struct strings words = strings_split(arena, lines.items[i].text, " \t");
        if (words.count < 2 || !text_among(words.items[0], "optional required"))
            continue;

        const char *name = path_base(words.items[1]);
        struct spank_plugin plugin = {
            text_format(arena, "%s:%u", lines.items[i].file, lines.items[i].number),
            locate(arena, directories, words.items[1]), strings_from(words, 2),
            text_is(words.items[0], "required"), text_starts(name, "spank_hpccheck")};
        /* pyxis does nothing for a step that names no container, and we know when one does. */
        if (!plugin.is_ours && !text_is(name, "spank_pyxis.so"))
            read_powers(arena, &plugin, is_later);
        is_later |= plugin.is_ours;
        stack.items = arena_grow(arena, stack.items, stack.count, sizeof plugin);
        stack.items[stack.count++] = plugin;
    }
    return stack;
}

bool plugin_is_among(const struct spank_plugin *plugin, struct strings names)
{
    return strings_has(names, plugin->path) || strings_has(names, path_base(plugin->path));
}
