#include "file_format.h"

#include <string.h>

static const struct {
    const char *start;
    const char *advice;
} other_formats[] = {
    {"\x1f\x8b", "it is compressed; pipe it in with zcat"},
    {"\3757zXZ", "it is compressed; pipe it in with xzcat"},
    {"\x28\xb5\x2f\xfd", "it is compressed; pipe it in with zstdcat"},
    {"BZh", "it is compressed; pipe it in with bzcat"},
    {"LPKSHHRH", "it is a journal file; pipe it in with journalctl --file"},
    {"\xff\xfe", "it is UTF-16; pipe it in with iconv -f UTF-16 -t UTF-8"},
    {"\xfe\xff", "it is UTF-16; pipe it in with iconv -f UTF-16 -t UTF-8"},
};

const char *file_format_advice(const char *bytes, size_t size)
{
    for (size_t i = 0; i < COUNT_OF(other_formats); i++) {
        const size_t length = strlen(other_formats[i].start);
        if (size >= length && memcmp(bytes, other_formats[i].start, length) == 0)
            return other_formats[i].advice;
    }
    return NULL;
}
