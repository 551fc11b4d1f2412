#include "summary/exemption.h"

#include <string.h>

enum {
    /* A record's strings are cut after this many bytes, and "..." shows the cut. */
    LOGGED_BYTES = 320
};

/* How long the \n, \t or \xNN is that stands for one byte in the log; 0 if there is none. */
static size_t escape_length(const char *at)
{
    if (text_starts(at, "\\n") || text_starts(at, "\\t"))
        return strlen("\\n");
    return text_starts(at, "\\x") && strspn(at + 2, "0123456789abcdef") >= 2 ? strlen("\\xNN") : 0;
}

const char *exemption_for(struct arena *arena, const char *logged_program)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                "0123456789_-+=%@:./~";
    const size_t length = strlen(logged_program);
    const bool is_cut = length > LOGGED_BYTES && text_ends(logged_program, "...");
    const char *end = logged_program + length - (is_cut ? strlen("...") : 0);
    struct text text = {.arena = arena};

    text_add(&text, "exempt_programs = ");
    for (const char *at = logged_program; at < end;) {
        text_add_bytes(&text, strchr(plain, *at) ? at : "?", 1);
        at += escape_length(at) > 0 ? escape_length(at) : 1;
    }
    text_add(&text, is_cut ? "*" : "");
    return text_string(&text);
}
