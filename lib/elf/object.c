#include "elf/object.h"

#include <string.h>

#include "base/bounds.h"
#include "elf/code.h"
#include "elf/tables.h"

enum {
    MAX_STRING_BYTES = 64
};

static uint32_t hash_name(const char *name)
{
    uint32_t hash = 5381;

    for (size_t i = 0; i < IMPORT_HASHED_BYTES && name[i]; i++)
        hash = hash * 33 + (unsigned char)name[i];
    return hash;
}

static bool read_gnu_hash(struct span table, struct gnu_hash *hash)
{
    const uint32_t *words = (const void *)table.bytes;

    if (table.size < 4 * sizeof *words)
        return false;
    const uint64_t buckets_at = 4 * sizeof *words + (uint64_t)words[2] * sizeof *hash->bloom;
    const uint64_t chains_at = buckets_at + (uint64_t)words[0] * sizeof *words;
    if (words[0] == 0 || words[2] == 0 || chains_at > table.size)
        return false;
    *hash = (struct gnu_hash){
        .bucket_count = words[0],
        .first_symbol = words[1],
        .bloom_count = words[2],
        .bloom = (const void *)(words + 4),
        .buckets = (const void *)(table.bytes + buckets_at),
        .chains = (const void *)(table.bytes + chains_at),
        .chain_count = (table.size - chains_at) / sizeof *words,
    };
    return true;
}

/* Imports come before the hashed symbols, except in an executable, where one whose address is
 * taken is hashed too, and in an object that exports nothing. */
static size_t import_range(const struct object *object)
{
    const struct object_tables *tables = object->tables;
    size_t range = tables->hash.buckets ? tables->hash.first_symbol : tables->dynamic.count;

    if (tables->hash.buckets && (object->interpreter || tables->hash.bucket_count == 1)) {
        const size_t all =
            image_section_bytes(&tables->image, ".dynsym", 1).size / sizeof(elf_symbol);
        range = all > range ? all : range;
    }
    return range < tables->dynamic.count ? range : tables->dynamic.count;
}

static enum object_status read_imports(struct arena *arena, struct object *object)
{
    const struct symbol_table *table = &object->tables->dynamic;
    const size_t range = import_range(object);

    if (range > MAX_SYMBOLS)
        return OBJECT_TOO_MANY_SYMBOLS;
    for (size_t i = 1; i < range; i++) {
        const elf_symbol *symbol = &table->symbols[i];
        const char *name = string_table_at(table->names, symbol->st_name);
        if (symbol->st_shndx != SHN_UNDEF || !name)
            continue;
        object->imports =
            arena_grow(arena, object->imports, object->import_count, sizeof *object->imports);
        object->imports[object->import_count++] = (struct import){
            .name = name,
            .hash = hash_name(name),
            .weak = ELF64_ST_BIND(symbol->st_info) == STB_WEAK,
        };
    }
    return OBJECT_OK;
}

static bool find_dynamic_symbols(struct object_tables *tables, struct dynamic_section section)
{
    uint64_t address = 0;
    uint64_t size = 0;

    if (!dynamic_value(section, DT_STRTAB, &address) || !dynamic_value(section, DT_STRSZ, &size))
        return false;
    tables->dynamic.names =
        string_table(span_part(image_at(&tables->image, address, 1), 0, size, 1));
    if (!tables->dynamic.names.bytes || !dynamic_value(section, DT_SYMTAB, &address))
        return false;

    const struct span symbols = image_at(&tables->image, address, sizeof(elf_address));
    tables->dynamic.symbols = (const void *)symbols.bytes;
    tables->dynamic.count = symbols.size / sizeof(elf_symbol);
    if (dynamic_value(section, DT_GNU_HASH, &address))
        return read_gnu_hash(image_at(&tables->image, address, sizeof(elf_address)), &tables->hash);
    if (!dynamic_value(section, DT_HASH, &address))
        return false;

    const struct span hash = image_at(&tables->image, address, sizeof(uint32_t));
    const uint32_t *words = (const void *)hash.bytes;
    if (hash.size < 2 * sizeof *words || words[1] > tables->dynamic.count)
        return false;
    tables->dynamic.count = words[1];
    return true;
}

static enum object_status read_dynamic(struct arena *arena, struct object *object, struct span raw)
{
    struct dynamic_section section = {.entries = (const void *)raw.bytes};

    while (section.count < raw.size / sizeof *section.entries &&
           section.entries[section.count].d_tag != DT_NULL)
        section.count++;
    object->tables->section = section;
    if (!find_dynamic_symbols(object->tables, section))
        return OBJECT_DAMAGED;

    for (size_t i = 0; i < section.count; i++) {
        const int64_t tag = section.entries[i].d_tag;
        const uint64_t value = section.entries[i].d_un.d_val;
        const char *string = string_table_at(object->tables->dynamic.names, value);
        if (tag == DT_NEEDED && !string)
            return OBJECT_DAMAGED;
        if (tag == DT_NEEDED)
            strings_add(arena, &object->needed, string);
        else if (tag == DT_SONAME)
            object->soname = string;
        else if (tag == DT_RPATH)
            object->rpath = string;
        else if (tag == DT_RUNPATH)
            object->runpath = string;
        else if (tag == DT_FLAGS_1)
            object->no_default_directories = value & DF_1_NODEFLIB;
    }
    if (object->runpath)
        object->rpath = NULL;
    return read_imports(arena, object);
}

static enum object_status read_segments(struct arena *arena, struct object *object)
{
    const struct image *image = &object->tables->image;
    struct span dynamic = {0};

    for (size_t i = 0; i < image->segment_count; i++) {
        const elf_segment *segment = &image->segments[i];
        if (segment->p_filesz == 0)
            continue;
        if (segment->p_type == PT_INTERP) {
            object->interpreter =
                string_table(span_part(image->file, segment->p_offset, segment->p_filesz, 1)).bytes;
            if (!object->interpreter)
                return OBJECT_DAMAGED;
        } else if (segment->p_type == PT_DYNAMIC) {
            dynamic =
                span_part(image->file, segment->p_offset, segment->p_filesz, sizeof(elf_address));
            if (!dynamic.bytes)
                return OBJECT_DAMAGED;
        }
    }
    return dynamic.bytes ? read_dynamic(arena, object, dynamic) : OBJECT_OK;
}

enum object_status object_parse(struct arena *arena, struct span bytes, struct object *object)
{
    object->tables = arena_alloc(arena, sizeof *object->tables);

    const enum object_status status = image_open(bytes, &object->tables->image);
    return status == OBJECT_OK ? read_segments(arena, object) : status;
}

const struct import *object_import(const struct object *object, const char *name)
{
    const uint32_t hash = hash_name(name);

    for (size_t i = 0; i < object->import_count; i++)
        if (object->imports[i].hash == hash && text_is(object->imports[i].name, name))
            return &object->imports[i];
    return NULL;
}

static bool defines(const struct symbol_table *table, size_t index, const char *name)
{
    return index < table->count && table->symbols[index].st_shndx != SHN_UNDEF &&
           text_is(string_table_at(table->names, table->symbols[index].st_name), name);
}

static const elf_symbol *search_table(const struct symbol_table *table, const char *name)
{
    for (size_t i = 1; i < table->count && i < MAX_SYMBOLS; i++)
        if (defines(table, i, name))
            return &table->symbols[i];
    return NULL;
}

static const elf_symbol *find_export(const struct object_tables *tables, const char *name)
{
    const struct gnu_hash *table = &tables->hash;

    if (!table->buckets)
        return search_table(&tables->dynamic, name);

    const uint32_t hash = hash_name(name);
    const elf_address filter = table->bloom[hash / __ELF_NATIVE_CLASS % table->bloom_count];
    if (!(filter >> hash % __ELF_NATIVE_CLASS & 1))
        return NULL;
    const size_t first = table->buckets[hash % table->bucket_count];
    if (first == 0 || first < table->first_symbol)
        return NULL;
    for (size_t i = first; i - table->first_symbol < table->chain_count && i < MAX_SYMBOLS; i++) {
        const uint32_t entry = table->chains[i - table->first_symbol];
        if ((entry | 1) == (hash | 1) && defines(&tables->dynamic, i, name))
            return &tables->dynamic.symbols[i];
        if (entry & 1)
            break;
    }
    return NULL;
}

static const elf_symbol *find_held(const struct object_tables *tables, const char *name)
{
    const elf_symbol *exported = find_export(tables, name);

    if (exported)
        return exported;
    const struct span symbols = image_section_bytes(&tables->image, ".symtab", sizeof(elf_address));
    const struct symbol_table table = {
        .symbols = (const void *)symbols.bytes,
        .count = symbols.size / sizeof(elf_symbol),
        .names = string_table(image_section_bytes(&tables->image, ".strtab", 1)),
    };
    return search_table(&table, name);
}

bool object_exports(const struct object *object, const char *name)
{
    return find_export(object->tables, name) != NULL;
}

bool object_holds(const struct object *object, const char *name)
{
    return find_held(object->tables, name) != NULL;
}

bool object_is_stripped(const struct object *object)
{
    return !image_section(&object->tables->image, ".symtab");
}

bool object_calls(const struct object *object, const char *name)
{
    const elf_symbol *symbol = find_held(object->tables, name);
    const elf_section *code = image_section(&object->tables->image, ".text");

    return symbol && code &&
           code_calls(span_part(object->tables->image.file, code->sh_offset, code->sh_size, 1),
                      code->sh_addr, symbol->st_value);
}

struct span object_data(const struct object *object, const char *name)
{
    const elf_symbol *symbol = find_export(object->tables, name);

    return symbol ? image_at(&object->tables->image, symbol->st_value, 1) : (struct span){0};
}

const char *object_string(struct arena *arena, const struct object *object, const char *name)
{
    const struct span data = object_data(object, name);

    if (!data.bytes)
        return NULL;
    const size_t length =
        strnlen(data.bytes, data.size < MAX_STRING_BYTES ? data.size : MAX_STRING_BYTES);
    return length > 0 ? text_slice(arena, data.bytes, length) : NULL;
}

struct span object_section(const struct object *object, const char *name)
{
    return image_section_bytes(&object->tables->image, name, 1);
}

struct zeroed_data object_zeroed_data(const struct object *object)
{
    const struct image *image = &object->tables->image;
    struct zeroed_data data = {.first_segment = UINT64_MAX};

    for (size_t i = 0; i < image->segment_count; i++) {
        const elf_segment *segment = &image->segments[i];
        if (segment->p_type != PT_LOAD)
            continue;
        if (segment->p_vaddr < data.first_segment)
            data.first_segment = segment->p_vaddr;
        if (segment->p_memsz > segment->p_filesz &&
            segment->p_memsz - segment->p_filesz > data.end - data.start) {
            data.start = segment->p_vaddr + segment->p_filesz;
            data.end = segment->p_vaddr + segment->p_memsz;
        }
    }
    return data;
}
