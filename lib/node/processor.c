#include <string.h>

#include "base/env.h"
#include "base/file.h"
#include "base/number.h"
#include "node/node.h"

/* The first CPU's part. The kernel makes up the rest only if it is read. */
#define CPUINFO_START_BYTES (8 * KIB)

/* The levels of the x86-64 psABI. Each also needs the flags of those before it. */
static const struct {
    const char *level;
    const char *extension;
    const char *flags;
} levels[] = {
    {"x86-64", NULL, "lm sse2"},
    {"x86-64-v2", "SSE4.2", "cx16 lahf_lm popcnt pni sse4_1 sse4_2 ssse3"},
    {"x86-64-v3", "AVX2", "avx avx2 bmi1 bmi2 f16c fma abm movbe xsave"},
    {"x86-64-v4", "AVX-512", "avx512f avx512bw avx512cd avx512dq avx512vl"},
};

/* As KEY=VALUE. */
static struct strings read_fields(struct arena *arena, const struct node *node)
{
    struct strings fields = {0};
    struct file file;

    if (!file_read_start(arena, path_from(arena, node->root, "proc/cpuinfo"), CPUINFO_START_BYTES,
                         &file))
        return fields;

    const struct strings lines = strings_split(arena, file.bytes, "\n");
    for (size_t i = 0; i < lines.count; i++) {
        const char *line = lines.items[i];
        const size_t length = strcspn(line, ":");
        if (line[length])
            strings_add(arena, &fields,
                        text_format(arena, "%s=%s",
                                    text_trim(arena, text_slice(arena, line, length)),
                                    text_trim(arena, line + length + 1)));
    }
    return fields;
}

static bool has_flags(struct arena *arena, const char *flags, const char *wanted)
{
    const struct strings list = strings_split(arena, wanted, " ");

    for (size_t i = 0; i < list.count; i++)
        if (!text_among(list.items[i], flags))
            return false;
    return true;
}

/* x86 has "model name", POWER "cpu", and Arm only numbers. */
static const char *name_of(struct arena *arena, struct strings fields)
{
    const char *implementer = env_value(fields, "CPU implementer");
    const char *part = env_value(fields, "CPU part");

    if (implementer && part)
        return text_format(arena, "Arm (implementer %s, part %s)", implementer, part);
    return env_value(fields, env_value(fields, "model name") ? "model name" : "cpu");
}

struct processor processor_read(struct arena *arena, const struct node *node)
{
    const struct strings fields = read_fields(arena, node);
    const char *flags = env_value(fields, "flags");
    const char *arm_features = env_value(fields, "Features");
    struct processor processor = {name_of(arena, fields)};

    for (size_t i = 0; flags && i < COUNT_OF(levels); i++) {
        if (!has_flags(arena, flags, levels[i].flags)) {
            processor.lacks = levels[i].extension;
            break;
        }
        processor.level = levels[i].level;
    }
    if (arm_features && !text_among("sve", arm_features))
        processor.lacks = "SVE";
    return processor;
}
