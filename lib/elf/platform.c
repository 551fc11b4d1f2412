#include "elf/platform.h"

#include <gnu/libc-version.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>

#include "base/file.h"

/* The header and glibc-hwcaps both came with glibc 2.33. */
#if defined(__x86_64__) && defined(HAVE_SYS_PLATFORM_X86_H)
#include <sys/platform/x86.h>

static const char *hwcaps_names(void)
{
    const bool v2 = CPU_FEATURE_ACTIVE(CMPXCHG16B) && CPU_FEATURE_ACTIVE(POPCNT) &&
                    CPU_FEATURE_ACTIVE(SSSE3) && CPU_FEATURE_ACTIVE(SSE4_2);
    const bool v3 = v2 && CPU_FEATURE_ACTIVE(AVX2) && CPU_FEATURE_ACTIVE(BMI2) &&
                    CPU_FEATURE_ACTIVE(FMA) && CPU_FEATURE_ACTIVE(MOVBE);
    /* Not AVX512VL, which every such processor has: the header's test of it overflows an int. */
    const bool v4 = v3 && CPU_FEATURE_ACTIVE(AVX512F) && CPU_FEATURE_ACTIVE(AVX512BW) &&
                    CPU_FEATURE_ACTIVE(AVX512CD) && CPU_FEATURE_ACTIVE(AVX512DQ);

    if (v4)
        return "x86-64-v4 x86-64-v3 x86-64-v2";
    if (v3)
        return "x86-64-v3 x86-64-v2";
    return v2 ? "x86-64-v2" : "";
}

#else

static const char *hwcaps_names(void)
{
    return "";
}

#endif

struct own_objects {
    const char *interpreter;
    const char *libc;
};

static int note_object(struct dl_phdr_info *info, size_t size, void *data)
{
    struct own_objects *own = data;

    (void)size;
    if (info->dlpi_addr == getauxval(AT_BASE))
        own->interpreter = info->dlpi_name;
    else if (text_starts(path_base(info->dlpi_name), "libc.so"))
        own->libc = info->dlpi_name;
    return own->interpreter && own->libc;
}

struct platform platform_describe(struct arena *arena)
{
    struct own_objects own = {0};
    struct platform platform = {.hwcaps = strings_split(arena, hwcaps_names(), " ")};

    dl_iterate_phdr(note_object, &own);
    platform.interpreter = own.interpreter;

    const char *directory = own.libc ? path_directory(arena, own.libc) : "/lib64";
    platform.lib = directory + (text_starts(directory, "/usr/") ? strlen("/usr/") : 1);
    strings_add(arena, &platform.default_directories, path_from(arena, "/", platform.lib));
    strings_add(arena, &platform.default_directories, path_from(arena, "/usr", platform.lib));
    strings_add(arena, &platform.default_directories, "/lib");
    strings_add(arena, &platform.default_directories, "/usr/lib");

    if (strverscmp(gnu_get_libc_version(), "2.37") < 0) {
        strings_add(arena, &platform.legacy_subdirectories, "tls");
#if defined(__x86_64__)
        strings_add(arena, &platform.legacy_subdirectories, "x86_64");
#endif
    }
#if defined(__x86_64__) && defined(HAVE_SYS_PLATFORM_X86_H)
    platform.isa_level = 1 + (unsigned)platform.hwcaps.count;
#endif
    return platform;
}
