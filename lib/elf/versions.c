#include "elf/versions.h"

#include "base/bounds.h"
#include "elf/tables.h"

struct reader {
    struct arena *arena;
    const struct object_tables *tables;
    struct versions *versions;
};

/* Both tables are lists of records, each of which gives the distance to the next. */
static const void *record_at(const struct reader *reader, struct span table, uint64_t offset,
                             size_t size)
{
    const void *record = span_part(table, offset, size, sizeof(uint32_t)).bytes;

    reader->versions->incomplete |= !record || reader->versions->count >= MAX_VERSIONS;
    return reader->versions->incomplete ? NULL : record;
}

static const char *name_at(const struct reader *reader, uint32_t offset)
{
    const char *name = string_table_at(reader->tables->dynamic.names, offset);

    reader->versions->incomplete |= !name;
    return name ? name : "";
}

static void add(const struct reader *reader, struct version version)
{
    struct versions *versions = reader->versions;

    versions->items = arena_grow(reader->arena, versions->items, versions->count, sizeof version);
    versions->items[versions->count++] = version;
}

static void read_definitions(const struct reader *reader)
{
    const struct span table = tables_span(reader->tables, DT_VERDEF, sizeof(uint32_t));

    for (uint64_t at = 0;;) {
        const ElfW(Verdef) *entry = record_at(reader, table, at, sizeof *entry);
        const ElfW(Verdaux) *first =
            entry ? record_at(reader, table, at + entry->vd_aux, sizeof *first) : NULL;
        if (!first)
            return;
        add(reader, (struct version){name_at(reader, first->vda_name), entry->vd_hash});
        if (entry->vd_next == 0)
            return;
        at += entry->vd_next;
    }
}

static void read_needs_from(const struct reader *reader, struct span table, uint64_t at,
                            const char *library)
{
    for (;;) {
        const ElfW(Vernaux) *entry = record_at(reader, table, at, sizeof *entry);
        if (!entry)
            return;
        add(reader, (struct version){name_at(reader, entry->vna_name), entry->vna_hash, library,
                                     entry->vna_flags & VER_FLG_WEAK});
        if (entry->vna_next == 0)
            return;
        at += entry->vna_next;
    }
}

static void read_needs(const struct reader *reader)
{
    const struct span table = tables_span(reader->tables, DT_VERNEED, sizeof(uint32_t));

    for (uint64_t at = 0;;) {
        const ElfW(Verneed) *entry = record_at(reader, table, at, sizeof *entry);
        if (!entry)
            return;
        read_needs_from(reader, table, at + entry->vn_aux, name_at(reader, entry->vn_file));
        if (entry->vn_next == 0)
            return;
        at += entry->vn_next;
    }
}

const struct versions *object_versions(struct arena *arena, const struct object *object)
{
    struct object_tables *tables = object->tables;

    if (tables->versions)
        return tables->versions;

    struct versions *versions = arena_alloc(arena, sizeof *versions);
    const struct reader reader = {arena, tables, versions};
    versions->defines_any = tables_have(tables, DT_VERDEF);
    if (versions->defines_any)
        read_definitions(&reader);
    if (tables_have(tables, DT_VERNEED))
        read_needs(&reader);
    tables->versions = versions;
    return versions;
}
