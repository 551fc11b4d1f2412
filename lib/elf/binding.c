#include "elf/binding.h"

#include <string.h>

#include "base/bounds.h"
#include "elf/flaws.h"
#include "elf/relocations.h"
#include "elf/tables.h"
#include "elf/versions.h"

struct binder {
    struct arena *arena;
    struct closure closure;
    struct binding_options options;
    /* Table entries looked at so far. */
    size_t steps;
    /* The object that defined the last symbol, and is likely to define the next. */
    const struct object *recent;
    struct load_fault lazy;
};

struct reference {
    const struct object *needer;
    const char *name;
    uint32_t hash;
    /* NULL if any will do. */
    const struct version *version;
    /* The needer's own definition does not count. */
    bool is_copy;
};

static bool may_go_on(struct binder *binder, size_t steps)
{
    binder->steps += steps;
    return binder->steps <= MAX_BINDING_STEPS;
}

/* The distribution keeps its own libraries consistent, and they are most of a closure. */
static bool needs_no_check(const struct binder *binder, const struct object *object)
{
    bool from_system = object->from_system && object != binder->closure.objects[0];

    for (size_t i = 0; i < object->dependency_count && from_system; i++)
        from_system = object->dependencies[i]->from_system;
    return from_system;
}

static const struct object *dependency_named(struct binder *binder, const struct object *object,
                                             const char *name)
{
    for (size_t i = 0; i < object->dependency_count && name && may_go_on(binder, 1); i++)
        if (text_is(object->needed.items[i], name))
            return object->dependencies[i];
    return NULL;
}

static bool same_version(const struct version *a, const struct version *b)
{
    return a->hash == b->hash && text_is(a->name, b->name);
}

/* If the library has no versions at all, the loader only warns. */
static bool lacks_version(struct binder *binder, const struct object *library,
                          const struct version *needed)
{
    const struct versions *versions = object_versions(binder->arena, library);

    for (size_t i = 0; i < versions->count; i++)
        if (!may_go_on(binder, 1) ||
            (!versions->items[i].library && same_version(&versions->items[i], needed)))
            return false;
    return versions->defines_any && !versions->incomplete;
}

static struct load_fault check_versions(struct binder *binder, const struct object *object)
{
    const struct versions *versions = object_versions(binder->arena, object);
    struct load_fault fault = {FAULT_NONE};

    for (size_t i = 0; i < versions->count && !versions->incomplete; i++) {
        const struct version *needed = &versions->items[i];
        const struct object *library = dependency_named(binder, object, needed->library);
        if (!library || needed->weak || !lacks_version(binder, library, needed))
            continue;
        /* The newest of those that are missing tells how new a library it takes. */
        if (!fault.kind ||
            (fault.path == library->path && strverscmp(needed->name, fault.version) > 0))
            fault = (struct load_fault){FAULT_NO_VERSION, object, needed->library, needed->name,
                                        library->path};
    }
    return fault;
}

static struct load_fault check_isa_level(struct binder *binder, const struct object *object)
{
    const unsigned level = binder->options.isa_level > 0 ? object_isa_level(object) : 0;

    if (level <= binder->options.isa_level)
        return (struct load_fault){FAULT_NONE};
    return (struct load_fault){FAULT_NO_ISA_LEVEL, object,
                               text_format(binder->arena, "x86-64-v%u", level)};
}

static bool symbol_serves(struct binder *binder, const struct object *object, size_t index,
                          const struct reference *reference)
{
    const struct symbol_table *table = &object->tables->dynamic;

    if (index >= table->count)
        return false;

    const elf_symbol *symbol = &table->symbols[index];
    /* An executable's import that has a value stands for the function, and is checked itself. */
    if ((symbol->st_shndx == SHN_UNDEF && (symbol->st_value == 0 || object == reference->needer)) ||
        !text_is(string_table_at(table->names, symbol->st_name), reference->name))
        return false;

    const struct versions *versions = object_versions(binder->arena, object);
    const struct version *version = version_of_symbol(versions, index);
    if (!version || !may_go_on(binder, (size_t)(version - versions->items) / 8))
        return true;
    if (reference->version)
        return same_version(version, reference->version);
    /* A program from before the library had versions gets the oldest, or else the default. */
    return version->index == VER_NDX_GLOBAL + 1 || !(versions->of_symbols[index] & VERSION_HIDDEN);
}

static bool gnu_table_serves(struct binder *binder, const struct object *object,
                             const struct reference *reference)
{
    const struct gnu_hash *table = &object->tables->hash;
    const uint32_t hash = reference->hash;

    if (!(table->bloom[hash / __ELF_NATIVE_CLASS % table->bloom_count] >>
              hash % __ELF_NATIVE_CLASS &
          1))
        return false;
    for (size_t i = table->buckets[hash % table->bucket_count];
         i > 0 && i >= table->first_symbol && i - table->first_symbol < table->chain_count &&
         may_go_on(binder, 1);
         i++) {
        const uint32_t entry = table->chains[i - table->first_symbol];
        if ((entry | 1) == (hash | 1) && symbol_serves(binder, object, i, reference))
            return true;
        if (entry & 1)
            break;
    }
    return false;
}

static uint32_t sysv_hash(const char *name)
{
    uint32_t hash = 0;

    for (; *name; name++) {
        hash = (hash << 4) + (unsigned char)*name;
        hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
    }
    return hash;
}

/* The older table is two counts, the buckets, and for each symbol the next in its chain. */
static bool sysv_table_serves(struct binder *binder, const struct object *object,
                              const struct reference *reference)
{
    const struct span table = tables_span(object->tables, DT_HASH, sizeof(uint32_t));
    const uint32_t *words = (const void *)table.bytes;
    const size_t count = table.size / sizeof *words;

    if (count < 2 || words[0] == 0 || (uint64_t)words[0] + words[1] > count - 2)
        return false;
    for (size_t i = words[2 + sysv_hash(reference->name) % words[0]];
         i > 0 && i < words[1] && may_go_on(binder, 1); i = words[2 + words[0] + i])
        if (symbol_serves(binder, object, i, reference))
            return true;
    return false;
}

static bool serves(struct binder *binder, const struct object *object,
                   const struct reference *reference)
{
    if (!object || (reference->is_copy && object == reference->needer) || !may_go_on(binder, 1))
        return false;
    if (object->tables->hash.buckets ? !gnu_table_serves(binder, object, reference)
                                     : !sysv_table_serves(binder, object, reference))
        return false;
    binder->recent = object;
    return true;
}

/* Which object wins does not matter here, so the likeliest are asked first. */
static bool is_undefined(struct binder *binder, const struct reference *reference)
{
    const struct object *needer = reference->needer;

    if (serves(binder, binder->recent, reference))
        return false;
    for (size_t i = 0; i < needer->dependency_count; i++)
        if (serves(binder, needer->dependencies[i], reference))
            return false;
    for (size_t i = 0; i < binder->closure.count; i++)
        if (serves(binder, binder->closure.objects[i], reference))
            return false;
    return may_go_on(binder, 0);
}

static uint32_t gnu_hash(struct binder *binder, const char *name)
{
    uint32_t hash = 5381;
    size_t length = 0;

    for (; name[length]; length++)
        hash = hash * 33 + (unsigned char)name[length];
    binder->steps += length / 16;
    return hash;
}

/* FAULT_NO_SYMBOL if nothing defines the symbol. `import` is NULL for a copied variable. */
static struct load_fault check_symbol(struct binder *binder, const struct object *object,
                                      size_t index, const struct import *import)
{
    const elf_symbol *symbol = &object->tables->dynamic.symbols[index];
    const char *name = string_table_at(object->tables->dynamic.names, symbol->st_name);
    const struct versions *versions = object_versions(binder->arena, object);

    if (!name || ELF64_ST_BIND(symbol->st_info) != STB_GLOBAL ||
        ELF64_ST_VISIBILITY(symbol->st_other) != STV_DEFAULT || versions->incomplete ||
        !may_go_on(binder, versions->count / 8))
        return (struct load_fault){FAULT_NONE};

    const bool is_hashed = import && strnlen(name, IMPORT_HASHED_BYTES) < IMPORT_HASHED_BYTES;
    const struct version *version = version_of_symbol(versions, index);
    if (!is_undefined(binder, &(struct reference){object, name,
                                                  is_hashed ? import->hash : gnu_hash(binder, name),
                                                  version, !import}))
        return (struct load_fault){FAULT_NONE};

    const struct object *library =
        version ? dependency_named(binder, object, version->library) : NULL;
    return (struct load_fault){FAULT_NO_SYMBOL, object, name, version ? version->name : NULL,
                               library ? library->path : NULL};
}

static struct load_fault check_imports(struct binder *binder, const struct object *object)
{
    const uint8_t *times = NULL;

    for (size_t i = 0; i < object->import_count && may_go_on(binder, 0); i++) {
        const struct import *import = &object->imports[i];
        const struct load_fault fault = check_symbol(binder, object, import->index, import);
        if (!fault.kind)
            continue;
        if (!times)
            times = relocations_lookup_times(binder->arena, object,
                                             object->imports[object->import_count - 1].index + 1,
                                             binder->options.bind_now);
        if (times[import->index] == LOOKUP_AT_START)
            return fault;
        if (times[import->index] == LOOKUP_AT_FIRST_CALL && !binder->lazy.kind) {
            binder->lazy = fault;
            binder->lazy.kind = FAULT_NO_LAZY_SYMBOL;
        }
    }
    return (struct load_fault){FAULT_NONE};
}

static struct load_fault check_copies(struct binder *binder, const struct object *executable)
{
    const struct symbol_indices copies = relocations_copies(binder->arena, executable);
    struct load_fault fault = {FAULT_NONE};

    for (size_t i = 0; i < copies.count && !fault.kind; i++)
        fault = check_symbol(binder, executable, copies.items[i], NULL);
    return fault;
}

static struct load_fault check_each(struct binder *binder,
                                    struct load_fault (*check)(struct binder *,
                                                               const struct object *))
{
    struct load_fault fault = {FAULT_NONE};

    for (size_t i = 0; i < binder->closure.count && !fault.kind; i++)
        if (!needs_no_check(binder, binder->closure.objects[i]))
            fault = check(binder, binder->closure.objects[i]);
    return fault;
}

/* A filter takes its symbols from a library that the closure does not hold. */
static bool has_filter(struct closure closure)
{
    for (size_t i = 0; i < closure.count; i++)
        if (tables_have(closure.objects[i]->tables, DT_FILTER) ||
            tables_have(closure.objects[i]->tables, DT_AUXILIARY))
            return true;
    return false;
}

struct load_fault binding_fault(struct arena *arena, struct closure closure,
                                struct binding_options options)
{
    struct binder binder = {arena, closure, options};
    struct load_fault fault = check_each(&binder, check_versions);

    if (!fault.kind)
        fault = check_each(&binder, check_isa_level);
    if (fault.kind || !options.looks_up_symbols)
        return fault;
    fault = check_each(&binder, check_imports);
    if (!fault.kind)
        fault = check_copies(&binder, closure.objects[0]);
    if (!fault.kind)
        fault = binder.lazy;
    if (fault.kind && has_filter(closure))
        return (struct load_fault){FAULT_NONE};
    return fault;
}
