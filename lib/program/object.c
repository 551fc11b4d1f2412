#include "program/object.h"

#include <libelf.h>
#include <link.h>
#include <string.h>

#include "program/bounds.h"
#include "program/code.h"

/* Only objects of our own class and byte order are read, so tables are used where they lie. */
#if __ELF_NATIVE_CLASS == 64
#define NATIVE(function) elf64_##function
#else
#define NATIVE(function) elf32_##function
#endif
typedef ElfW(Ehdr) elf_header;
typedef ElfW(Phdr) elf_segment;
typedef ElfW(Shdr) elf_section;
typedef ElfW(Dyn) elf_dynamic;
typedef ElfW(Sym) elf_symbol;
typedef ElfW(Addr) elf_address;

/* The header of whatever this code is linked into; the linker defines it. */
extern const elf_header own_header __asm__("__ehdr_start") __attribute__((visibility("hidden")));

enum {
    MAX_STRING_BYTES = 64
};

struct symbol_table {
    const elf_symbol *symbols;
    size_t count;
    struct span names;
};

struct gnu_hash {
    const uint32_t *buckets;
    uint32_t bucket_count;
    const uint32_t *chains;
    size_t chain_count;
    uint32_t first_symbol;
    const elf_address *bloom;
    uint32_t bloom_count;
};

struct object_image {
    Elf *elf;
    struct span file;
    const elf_segment *segments;
    size_t segment_count;
    struct symbol_table dynamic;
    struct gnu_hash hash;
};

static void release_image(void *data)
{
    elf_end(((struct object_image *)data)->elf);
}

static bool fits(struct span whole, uint64_t offset, uint64_t size)
{
    return offset <= whole.size && size <= whole.size - offset;
}

static struct span part(struct span whole, uint64_t offset, uint64_t size, size_t alignment)
{
    if (!whole.bytes || !fits(whole, offset, size) || offset % alignment != 0)
        return (struct span){0};
    return (struct span){whole.bytes + offset, size};
}

/* patchelf leaves tables that run on into the next segment, which follows it in the file too. */
static uint64_t size_with_sequels(const struct object_image *image, size_t index)
{
    const elf_segment *first = &image->segments[index];
    uint64_t size = first->p_filesz;

    for (size_t i = index + 1; i < image->segment_count; i++) {
        const elf_segment *next = &image->segments[i];
        if (next->p_type == PT_LOAD && next->p_vaddr == first->p_vaddr + size &&
            next->p_offset == first->p_offset + size)
            size += next->p_filesz;
    }
    return size;
}

/* From a virtual address to the end of its segment. */
static struct span at_address(const struct object_image *image, uint64_t address, size_t alignment)
{
    for (size_t i = 0; i < image->segment_count; i++) {
        const elf_segment *segment = &image->segments[i];
        const uint64_t into = address - segment->p_vaddr;
        if (segment->p_type == PT_LOAD && address >= segment->p_vaddr && into < segment->p_filesz)
            return part(image->file, segment->p_offset + into, size_with_sequels(image, i) - into,
                        alignment);
    }
    return (struct span){0};
}

/* A string table is usable if it ends in a NUL: then every offset in it starts a string. */
static struct span string_table(struct span table)
{
    return table.size > 0 && table.bytes[table.size - 1] == '\0' ? table : (struct span){0};
}

static const char *string_at(struct span table, uint64_t offset)
{
    return offset < table.size ? table.bytes + offset : NULL;
}

static uint32_t hash_name(const char *name)
{
    uint32_t hash = 5381;

    /* Longer names than any that we look for need not be told apart. */
    for (size_t i = 0; i < MAX_STRING_BYTES && name[i]; i++)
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

static const elf_section *find_section(const struct object_image *image, const char *name)
{
    size_t names = 0;

    if (elf_getshdrstrndx(image->elf, &names) != 0)
        return NULL;
    const elf_section *table = NATIVE(getshdr)(elf_getscn(image->elf, names));
    if (!table)
        return NULL;
    const struct span strings =
        string_table(part(image->file, table->sh_offset, table->sh_size, 1));
    for (Elf_Scn *scn = elf_nextscn(image->elf, NULL); scn; scn = elf_nextscn(image->elf, scn)) {
        const elf_section *section = NATIVE(getshdr)(scn);
        if (section && section->sh_type != SHT_NOBITS &&
            text_is(string_at(strings, section->sh_name), name))
            return section;
    }
    return NULL;
}

static struct span section_bytes(const struct object_image *image, const char *name,
                                 size_t alignment)
{
    const elf_section *section = find_section(image, name);

    return section ? part(image->file, section->sh_offset, section->sh_size, alignment)
                   : (struct span){0};
}

/* Imports come before the hashed symbols, except in an executable, where one whose address is
 * taken is hashed too, and in an object that exports nothing. */
static size_t import_range(const struct object *object)
{
    const struct object_image *image = object->image;
    size_t range = image->hash.buckets ? image->hash.first_symbol : image->dynamic.count;

    if (image->hash.buckets && (object->interpreter || image->hash.bucket_count == 1)) {
        const size_t all = section_bytes(image, ".dynsym", 1).size / sizeof(elf_symbol);
        range = all > range ? all : range;
    }
    return range < image->dynamic.count ? range : image->dynamic.count;
}

static enum object_status read_imports(struct arena *arena, struct object *object)
{
    const struct symbol_table *table = &object->image->dynamic;
    const size_t range = import_range(object);

    if (range > MAX_SYMBOLS)
        return OBJECT_TOO_MANY_SYMBOLS;
    for (size_t i = 1; i < range; i++) {
        const elf_symbol *symbol = &table->symbols[i];
        const char *name = string_at(table->names, symbol->st_name);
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

struct dynamic_section {
    const elf_dynamic *entries;
    size_t count;
};

static bool dynamic_value(struct dynamic_section section, int64_t tag, uint64_t *value)
{
    for (size_t i = 0; i < section.count; i++) {
        if (section.entries[i].d_tag == tag) {
            *value = section.entries[i].d_un.d_val;
            return true;
        }
    }
    return false;
}

static bool find_dynamic_symbols(struct object_image *image, struct dynamic_section section)
{
    uint64_t address = 0;
    uint64_t size = 0;

    if (!dynamic_value(section, DT_STRTAB, &address) || !dynamic_value(section, DT_STRSZ, &size))
        return false;
    image->dynamic.names = string_table(part(at_address(image, address, 1), 0, size, 1));
    if (!image->dynamic.names.bytes || !dynamic_value(section, DT_SYMTAB, &address))
        return false;

    const struct span symbols = at_address(image, address, sizeof(elf_address));
    image->dynamic.symbols = (const void *)symbols.bytes;
    image->dynamic.count = symbols.size / sizeof(elf_symbol);
    if (dynamic_value(section, DT_GNU_HASH, &address))
        return read_gnu_hash(at_address(image, address, sizeof(elf_address)), &image->hash);
    if (!dynamic_value(section, DT_HASH, &address))
        return false;

    const struct span hash = at_address(image, address, sizeof(uint32_t));
    const uint32_t *words = (const void *)hash.bytes;
    if (hash.size < 2 * sizeof *words || words[1] > image->dynamic.count)
        return false;
    image->dynamic.count = words[1];
    return true;
}

static enum object_status read_dynamic(struct arena *arena, struct object *object, struct span raw)
{
    struct dynamic_section section = {.entries = (const void *)raw.bytes};

    while (section.count < raw.size / sizeof *section.entries &&
           section.entries[section.count].d_tag != DT_NULL)
        section.count++;
    if (!find_dynamic_symbols(object->image, section))
        return OBJECT_DAMAGED;

    for (size_t i = 0; i < section.count; i++) {
        const int64_t tag = section.entries[i].d_tag;
        const uint64_t value = section.entries[i].d_un.d_val;
        const char *string = string_at(object->image->dynamic.names, value);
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
    const struct object_image *image = object->image;
    struct span dynamic = {0};

    for (size_t i = 0; i < image->segment_count; i++) {
        const elf_segment *segment = &image->segments[i];
        if (segment->p_filesz == 0)
            continue;
        if (!fits(image->file, segment->p_offset, segment->p_filesz))
            return OBJECT_DAMAGED;
        if (segment->p_type == PT_INTERP) {
            object->interpreter =
                string_table(part(image->file, segment->p_offset, segment->p_filesz, 1)).bytes;
            if (!object->interpreter)
                return OBJECT_DAMAGED;
        } else if (segment->p_type == PT_DYNAMIC) {
            dynamic = part(image->file, segment->p_offset, segment->p_filesz, sizeof(elf_address));
            if (!dynamic.bytes)
                return OBJECT_DAMAGED;
        }
    }
    return dynamic.bytes ? read_dynamic(arena, object, dynamic) : OBJECT_OK;
}

/* libelf would quietly take a cut-off section table for an empty one. */
static bool tables_are_whole(struct span file, const elf_header *header)
{
    const uint64_t segments = (uint64_t)header->e_phnum * sizeof(elf_segment);
    const uint64_t sections = (uint64_t)header->e_shnum * sizeof(elf_section);

    return header->e_phnum > 0 && header->e_phnum != PN_XNUM &&
           header->e_phentsize == sizeof(elf_segment) &&
           (header->e_shnum > 0 || header->e_shoff == 0) &&
           part(file, header->e_phoff, segments, sizeof(elf_address)).bytes &&
           part(file, header->e_shoff, sections, sizeof(elf_address)).bytes;
}

enum object_status object_parse(struct arena *arena, struct span bytes, struct object *object)
{
    const elf_header *header = (const void *)bytes.bytes;

    if (bytes.size < SELFMAG || memcmp(bytes.bytes, ELFMAG, SELFMAG) != 0)
        return OBJECT_NOT_ELF;
    if (bytes.size < sizeof *header)
        return OBJECT_DAMAGED;
    if (header->e_ident[EI_CLASS] != own_header.e_ident[EI_CLASS] ||
        header->e_ident[EI_DATA] != own_header.e_ident[EI_DATA] ||
        header->e_machine != own_header.e_machine)
        return OBJECT_FOREIGN;
    if ((header->e_type != ET_EXEC && header->e_type != ET_DYN) || !tables_are_whole(bytes, header))
        return OBJECT_DAMAGED;

    struct object_image *image = arena_guard(arena, sizeof *image, release_image);
    object->image = image;
    image->file = bytes;
    elf_version(EV_CURRENT);
    /* libelf writes to an image only to convert or update it, and we do neither. */
    image->elf = elf_memory((char *)bytes.bytes, bytes.size);
    image->segments = image->elf ? NATIVE(getphdr)(image->elf) : NULL;
    if (!image->segments || elf_getphdrnum(image->elf, &image->segment_count) != 0)
        return OBJECT_DAMAGED;
    return read_segments(arena, object);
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
           text_is(string_at(table->names, table->symbols[index].st_name), name);
}

static const elf_symbol *search_table(const struct symbol_table *table, const char *name)
{
    for (size_t i = 1; i < table->count && i < MAX_SYMBOLS; i++)
        if (defines(table, i, name))
            return &table->symbols[i];
    return NULL;
}

static const elf_symbol *find_export(const struct object_image *image, const char *name)
{
    const struct gnu_hash *table = &image->hash;

    if (!table->buckets)
        return search_table(&image->dynamic, name);

    const uint32_t hash = hash_name(name);
    const elf_address filter = table->bloom[hash / __ELF_NATIVE_CLASS % table->bloom_count];
    if (!(filter >> hash % __ELF_NATIVE_CLASS & 1))
        return NULL;
    const size_t first = table->buckets[hash % table->bucket_count];
    if (first == 0 || first < table->first_symbol)
        return NULL;
    for (size_t i = first; i - table->first_symbol < table->chain_count && i < MAX_SYMBOLS; i++) {
        const uint32_t entry = table->chains[i - table->first_symbol];
        if ((entry | 1) == (hash | 1) && defines(&image->dynamic, i, name))
            return &image->dynamic.symbols[i];
        if (entry & 1)
            break;
    }
    return NULL;
}

static const elf_symbol *find_held(const struct object_image *image, const char *name)
{
    const elf_symbol *exported = find_export(image, name);

    if (exported)
        return exported;
    const struct span symbols = section_bytes(image, ".symtab", sizeof(elf_address));
    const struct symbol_table table = {
        .symbols = (const void *)symbols.bytes,
        .count = symbols.size / sizeof(elf_symbol),
        .names = string_table(section_bytes(image, ".strtab", 1)),
    };
    return search_table(&table, name);
}

bool object_exports(const struct object *object, const char *name)
{
    return find_export(object->image, name) != NULL;
}

bool object_holds(const struct object *object, const char *name)
{
    return find_held(object->image, name) != NULL;
}

bool object_is_stripped(const struct object *object)
{
    return !find_section(object->image, ".symtab");
}

bool object_calls(const struct object *object, const char *name)
{
    const elf_symbol *symbol = find_held(object->image, name);
    const elf_section *code = find_section(object->image, ".text");

    return symbol && code &&
           code_calls(part(object->image->file, code->sh_offset, code->sh_size, 1), code->sh_addr,
                      symbol->st_value);
}

struct span object_data(const struct object *object, const char *name)
{
    const elf_symbol *symbol = find_export(object->image, name);

    return symbol ? at_address(object->image, symbol->st_value, 1) : (struct span){0};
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
    return section_bytes(object->image, name, 1);
}
