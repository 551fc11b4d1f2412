#include "process/tree.h"

#include <string.h>

static void recall(const struct tree_entry *known, size_t count, struct tree_entry *entry)
{
    for (size_t i = 0; i < count; i++) {
        if (known[i].process.pid != entry->process.pid ||
            known[i].process.start_time != entry->process.start_time)
            continue;
        const struct tree_entry now = *entry;
        *entry = known[i];
        entry->process = now.process;
        entry->launcher = now.launcher;
        return;
    }
}

static void add_children(struct arena *arena, struct tree *tree, const struct tree_entry *parent)
{
    pid_t children[MAX_PROCESSES];
    const size_t count =
        process_children(arena, &parent->process, children, MAX_PROCESSES - tree->count);

    for (size_t i = 0; i < count; i++)
        tree->entries[tree->count++] = (struct tree_entry){
            .process.pid = children[i],
            .launcher = parent->is_launcher ? parent->process.pid : parent->launcher};
}

void tree_walk(struct arena *arena, struct tree *tree,
               void (*visit)(struct arena *, struct tree_entry *, void *), void *context)
{
    const size_t known_count = tree->count;
    struct tree_entry *known = arena_array(arena, known_count, sizeof *known);

    memcpy(known, tree->entries, known_count * sizeof *known);
    tree->entries[0] = (struct tree_entry){.process.pid = tree->root};
    tree->count = 1;
    for (size_t i = 0; i < tree->count; i++) {
        struct tree_entry *entry = &tree->entries[i];
        if (!process_read(arena, entry->process.pid, &entry->process) || entry->process.is_zombie)
            continue;
        recall(known, known_count, entry);
        if (!entry->is_finished && entry->read_at_bytes != entry->process.mapped_bytes)
            visit(arena, entry, context);
        add_children(arena, tree, entry);
    }
}
