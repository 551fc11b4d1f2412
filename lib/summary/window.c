#include "summary/window.h"

#include <string.h>

#include "base/number.h"
#include "base/text.h"

static bool parse_age(const char *text, time_t now, time_t *start)
{
    static const struct {
        const char *names;
        uint32_t seconds;
    } units[] = {{"s sec second seconds", 1},
                 {"m min minute minutes", 60},
                 {"h hour hours", 60 * 60},
                 {"d day days", 24 * 60 * 60},
                 {"w week weeks", 7 * 24 * 60 * 60}};
    char unit[sizeof "seconds"] = "";
    uint64_t count = 0;

    text += *text == '-';
    if (!number_take(&text, &count))
        return false;
    text += strspn(text, " ");

    const size_t length = strcspn(text, " ");
    if (length >= sizeof unit || (text[length] && !text_is(text + length, " ago")))
        return false;
    memcpy(unit, text, length);
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if (text_among(unit, units[i].names)) {
            *start = now - (time_t)number_min(number_times(count, units[i].seconds), (uint64_t)now);
            return true;
        }
    }
    return false;
}

static bool parse_day(const char *text, time_t now, time_t *start)
{
    struct tm day;

    if (!text_among(text, "today yesterday") || !localtime_r(&now, &day))
        return false;
    day = (struct tm){.tm_year = day.tm_year,
                      .tm_mon = day.tm_mon,
                      .tm_mday = day.tm_mday - text_is(text, "yesterday"),
                      .tm_isdst = -1};
    *start = mktime(&day);
    return true;
}

static bool parse_date(const char *text, time_t *start)
{
    static const char *const formats[] = {"%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%S",
                                          "%Y-%m-%d %H:%M", "%Y-%m-%dT%H:%M", "%Y-%m-%d"};

    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        struct tm date = {.tm_isdst = -1};
        const char *zone = strptime(text, formats[i], &date);
        if (!zone || (*zone && !text_is(zone, "Z") && !text_is(zone, " UTC")))
            continue;

        const int day = date.tm_mday;
        *start = *zone ? timegm(&date) : mktime(&date);
        /* These two turn the 30th of February into a day in March. */
        return date.tm_mday == day && date.tm_year >= 70;
    }
    return false;
}

bool window_start_parse(const char *text, time_t now, time_t *start)
{
    if (text[0] == '@' && number_or(text + 1, UNLIMITED) <= UINT32_MAX) {
        *start = (time_t)number_or(text + 1, 0);
        return true;
    }
    return parse_age(text, now, start) || parse_day(text, now, start) || parse_date(text, start);
}
