/* The start of a summary's window, as people write it. */
#ifndef HPCCHECK_SUMMARY_WINDOW_H
#define HPCCHECK_SUMMARY_WINDOW_H

#include <stdbool.h>
#include <time.h>

/* Reads an age ("7d", "-7d", "90 min ago"), "today", "yesterday", a local date with or without a
 * time ("2026-03-01 08:30"; in UTC if "Z" or " UTC" follows), or "@" and seconds since 1970. */
bool window_start_parse(const char *text, time_t now, time_t *start);

#endif
