/* ld.so.cache. */
#include "elf/ldcache.h"
#include "../fuzz.h"

void fuzz(struct arena *arena, const struct input *input)
{
    static const char *const names[] = {"libmpi.so.12", "libpmi2.so.0", "libz.so.010", ""};
    const struct strings hwcaps = strings_split(arena, "x86-64-v3 x86-64-v2", " ");

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const struct strings paths = ldcache_lookup(arena, input->bytes, hwcaps, names[i]);
        for (size_t j = 0; j < paths.count; j++)
            assert(strlen(paths.items[j]) < input->bytes.size);
    }
}
