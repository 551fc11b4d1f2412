#include "base/number.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"

static const struct {
    const char *name;
    const char *spellings;
} units[] = {
    {"bytes", "b byte bytes"}, {"KiB", "k kb kib"}, {"MiB", "m mb mib"}, {"GiB", "g gb gib"},
    {"TiB", "t tb tib"},       {"PiB", "p pb pib"}, {"EiB", "e eb eib"},
};

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

bool number_take(const char **cursor, uint64_t *value)
{
    const char *at = *cursor;
    uint64_t total = 0;

    if (!is_digit(*at))
        return false;
    for (; is_digit(*at); at++)
        if (__builtin_mul_overflow(total, 10, &total) ||
            __builtin_add_overflow(total, *at - '0', &total))
            return false;
    *cursor = at;
    *value = total;
    return true;
}

bool number_take_real(const char **cursor, double *value)
{
    const char *at = *cursor;
    uint64_t whole = 0;

    if (!number_take(&at, &whole) && !(at[0] == '.' && is_digit(at[1])))
        return false;
    *value = (double)whole;
    if (at[0] == '.' && is_digit(at[1])) {
        double digits = 0;
        double scale = 1;
        for (at++; is_digit(*at); at++) {
            if (scale < 1e15) {
                digits = digits * 10 + (*at - '0');
                scale *= 10;
            }
        }
        *value += digits / scale;
    }
    *cursor = at;
    return true;
}

uint64_t number_or(const char *string, uint64_t otherwise)
{
    uint64_t value = 0;

    return string && number_take(&string, &value) && *string == '\0' ? value : otherwise;
}

uint32_t number32_or(const char *string, uint32_t otherwise)
{
    const uint64_t value = number_or(string, otherwise);

    return value <= UINT32_MAX ? (uint32_t)value : otherwise;
}

bool size_parse(const char *string, uint64_t *bytes)
{
    double amount = 0;

    if (text_among_folded(string, "unlimited infinity")) {
        *bytes = UNLIMITED;
        return true;
    }
    if (!number_take_real(&string, &amount))
        return false;
    string += strspn(string, " \t");
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if (*string == '\0' || text_among_folded(string, units[i].spellings)) {
            amount *= (double)number_power_of_two(10 * i);
            if (amount >= 0x1p64)
                return false;
            *bytes = (uint64_t)amount;
            return true;
        }
    }
    return false;
}

const char *size_text(struct arena *arena, uint64_t bytes)
{
    size_t unit = 0;

    if (bytes == UNLIMITED)
        return "unlimited";
    while (unit + 1 < COUNT_OF(units) && bytes >> (10 * (unit + 1)) > 0)
        unit++;

    const uint64_t one = number_power_of_two(10 * unit);
    const uint64_t tenths = bytes % one * 10 / one;
    if (tenths == 0)
        return text_format(arena, "%" PRIu64 " %s", bytes / one, units[unit].name);
    return text_format(arena, "%" PRIu64 ".%" PRIu64 " %s", bytes / one, tenths, units[unit].name);
}

uint64_t number_times(uint64_t a, uint64_t b)
{
    uint64_t product = 0;

    return __builtin_mul_overflow(a, b, &product) ? UNLIMITED : product;
}

uint64_t number_plus(uint64_t a, uint64_t b)
{
    uint64_t sum = 0;

    return __builtin_add_overflow(a, b, &sum) ? UNLIMITED : sum;
}

uint64_t number_power_of_two(uint64_t exponent)
{
    return exponent < 64 ? UINT64_C(1) << exponent : UNLIMITED;
}
