/* Only DT_RELA is read, which all 64-bit processors use. */
#include "elf/relocations.h"

#include "base/number.h"
#include "elf/tables.h"

#if defined(__x86_64__)
#define COPY_RELOCATION R_X86_64_COPY
#elif defined(__aarch64__)
#define COPY_RELOCATION R_AARCH64_COPY
#elif defined(__powerpc64__)
#define COPY_RELOCATION R_PPC64_COPY
#else
#define COPY_RELOCATION UINT32_MAX
#endif

struct relocations {
    const Elf64_Rela *items;
    size_t count;
};

static struct relocations table_of(const struct object_tables *tables, int64_t address_tag,
                                   int64_t size_tag)
{
    const struct span bytes = tables_span(tables, address_tag, sizeof(uint64_t));

    if (__ELF_NATIVE_CLASS != 64)
        return (struct relocations){0};
    return (struct relocations){(const void *)bytes.bytes,
                                number_min(bytes.size, tables_number(tables, size_tag)) /
                                    sizeof(Elf64_Rela)};
}

static struct relocations of_calls(const struct object_tables *tables)
{
    return table_of(tables, DT_JMPREL, DT_PLTRELSZ);
}

/* The first DT_RELACOUNT name no symbol, and some linkers count the calls in at the end. */
static struct relocations of_data(const struct object_tables *tables)
{
    struct relocations data = table_of(tables, DT_RELA, DT_RELASZ);
    const struct relocations calls = of_calls(tables);
    const size_t relative = number_min(tables_number(tables, DT_RELACOUNT), data.count);

    if (data.count == 0)
        return data;
    data = (struct relocations){data.items + relative, data.count - relative};
    if (calls.count > 0 && calls.count <= data.count &&
        data.items + data.count == calls.items + calls.count)
        data.count -= calls.count;
    return data;
}

static bool binds_now(const struct object_tables *tables)
{
    return tables_have(tables, DT_BIND_NOW) || (tables_number(tables, DT_FLAGS) & DF_BIND_NOW) ||
           (tables_number(tables, DT_FLAGS_1) & DF_1_NOW);
}

/* Type 0 does nothing. Symbol 0 is no symbol. */
static size_t symbol_of(const Elf64_Rela *relocation, size_t count)
{
    const size_t symbol = ELF64_R_SYM(relocation->r_info);

    return ELF64_R_TYPE(relocation->r_info) != 0 && symbol < count ? symbol : 0;
}

const uint8_t *relocations_lookup_times(struct arena *arena, const struct object *object,
                                        size_t count, bool bind_now)
{
    const struct object_tables *tables = object->tables;
    const struct relocations calls = of_calls(tables);
    const struct relocations data = of_data(tables);
    const uint8_t call_time =
        bind_now || binds_now(tables) ? LOOKUP_AT_START : LOOKUP_AT_FIRST_CALL;
    uint8_t *times = arena_alloc(arena, count + 1);

    count = number_min(count, tables->dynamic.count);
    for (size_t i = 0; i < calls.count; i++)
        times[symbol_of(&calls.items[i], count)] = call_time;
    for (size_t i = 0; i < data.count; i++) {
        const size_t symbol = symbol_of(&data.items[i], count);
        /* An import that has a value is a function whose address is the executable's own stub. */
        if (symbol > 0 && tables->dynamic.symbols[symbol].st_value == 0)
            times[symbol] = LOOKUP_AT_START;
    }
    return times;
}

struct symbol_indices relocations_copies(struct arena *arena, const struct object *executable)
{
    const struct relocations data = of_data(executable->tables);
    struct symbol_indices copies = {0};

    for (size_t i = 0; i < data.count; i++) {
        const size_t symbol = symbol_of(&data.items[i], executable->tables->dynamic.count);
        if (symbol == 0 || ELF64_R_TYPE(data.items[i].r_info) != COPY_RELOCATION)
            continue;
        copies.items = arena_grow(arena, copies.items, copies.count, sizeof *copies.items);
        copies.items[copies.count++] = (uint32_t)symbol;
    }
    return copies;
}
