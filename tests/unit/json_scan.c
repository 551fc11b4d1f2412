/* The scanner against json-c, on random texts. */
#include "summary/json_scan.h"

#include <json_object.h>
#include <json_tokener.h>

#include "random.h"

enum {
    MAX_DEPTH = 3
};

static void add_blank(struct text *text, uint64_t *state)
{
    text_add(text, random_below(state, 4) == 0 ? random_choice(state, " |\t|\r\n|  ") : "");
}

static void add_string(struct text *text, uint64_t *state)
{
    text_add(text, "\"");
    for (size_t count = random_below(state, 6); count > 0; count--)
        text_add(text, random_choice(state, "a|id| |{|}|[|]|,|:|\\\"|\\\\|\\/|\\n|\\t|\\b|\\f|\\r|"
                                            "\\u0041|\\u00E9|\\u20ac|\\ud83d\\ude00|\\udc00|"
                                            "\u00e9|\xff|u0041"));
    text_add(text, "\"");
}

/* NOLINTNEXTLINE(misc-no-recursion): to MAX_DEPTH */
static void add_container(struct text *text, uint64_t *state, bool is_object, unsigned depth)
{
    text_add(text, is_object ? "{" : "[");
    for (size_t count = random_below(state, 5); count > 0; count--) {
        const size_t kind = random_below(state, depth < MAX_DEPTH ? 6 : 4);
        add_blank(text, state);
        if (is_object) {
            add_string(text, state);
            add_blank(text, state);
            text_add(text, ":");
            add_blank(text, state);
        }
        if (kind < 2)
            add_string(text, state);
        else if (kind < 4)
            text_add(text, random_choice(state, "null|true|false|0|7|4294967291|-3|1.5|2e3|-1E-2|"
                                                "9223372036854775807"));
        else
            add_container(text, state, kind == 4, depth + 1);
        add_blank(text, state);
        text_add(text, count > 1 ? "," : "");
    }
    text_add(text, is_object ? "}" : "]");
}

static const char *decoded(struct scanned string, size_t *length)
{
    char *bytes = arena_alloc(test_arena, string.length + 1);

    *length = scanned_decode(string, bytes);
    return bytes;
}

static struct json_object *scalar_of(struct scanned value)
{
    uint64_t number = 0;
    size_t length = 0;

    if (value.type == SCANNED_NULL)
        return NULL;
    if (value.type == SCANNED_STRING) {
        const char *bytes = decoded(value, &length);
        return json_object_new_string_len(bytes, (int)length);
    }
    if (value.type != SCANNED_NUMBER)
        return json_object_new_boolean(value.type == SCANNED_TRUE);
    /* Of any other number, the scanner only finds the text. */
    return scanned_number(value, INT64_MAX, &number)
               ? json_object_new_int64((int64_t)number)
               : json_tokener_parse(text_slice(test_arena, value.start, value.length));
}

/* json-c's tree for what the scanner finds.
 * NOLINTNEXTLINE(misc-no-recursion): as deep as the text */
static struct json_object *tree_of(struct scanned whole, bool *failed)
{
    if (whole.type != SCANNED_OBJECT && whole.type != SCANNED_ARRAY)
        return scalar_of(whole);

    const bool is_object = whole.type == SCANNED_OBJECT;
    struct json_object *tree = is_object ? json_object_new_object() : json_object_new_array();
    struct scanner scanner = scan_open(whole.start, whole.length);
    struct scanned key;
    struct scanned value;
    size_t length = 0;

    while (is_object && scan_member(&scanner, &key, &value))
        json_object_object_add(tree, decoded(key, &length), tree_of(value, failed));
    while (!is_object && scan_element(&scanner, &value))
        json_object_array_add(tree, tree_of(value, failed));
    *failed |= scanner.failed;
    return tree;
}

struct readings {
    bool json_c_accepts;
    bool scanner_accepts;
    bool are_equal;
};

/* The text starts with "{". The flags are for json-c. */
static struct readings read_with_both(const char *text, size_t length, int flags)
{
    struct json_tokener *tokener = json_tokener_new();
    bool failed = false;

    json_tokener_set_flags(tokener, flags);

    struct json_object *expected = json_tokener_parse_ex(tokener, text, (int)length);
    struct json_object *found = tree_of((struct scanned){SCANNED_OBJECT, text, length}, &failed);
    const struct readings readings = {expected != NULL, !failed,
                                      json_object_equal(expected, found)};

    json_object_put(expected);
    json_object_put(found);
    json_tokener_free(tokener);
    return readings;
}

static struct text random_object(uint64_t *state)
{
    struct text text = {.arena = test_arena};

    add_container(&text, state, true, 0);
    return text;
}

/* Not strictly, since json-c 0.18 then rejects every byte above ASCII. */
static bool whole_and_cut(uint64_t *state)
{
    const struct text text = random_object(state);
    const struct readings whole = read_with_both(text.data, text.length, 0);
    const size_t length = 1 + random_below(state, text.length - 1);
    const struct readings cut = read_with_both(text.data, length, 0);

    ck_assert_msg(whole.json_c_accepts && whole.scanner_accepts && whole.are_equal, "%s",
                  text.data);
    ck_assert_msg(!cut.json_c_accepts && !cut.scanner_accepts, "%.*s", (int)length, text.data);
    return text.length > strlen("{}");
}

TEST(the_scanner_reads_what_json_c_reads_and_neither_takes_a_torn_text)
{
    random_trials(5000, 3000, whole_and_cut);
}

/* The scanner does not check the digits of numbers and escapes, so it may accept more. */
static bool damaged(uint64_t *state)
{
    const struct text text = random_object(state);

    text.data[1 + random_below(state, text.length - 1)] =
        *random_choice(state, "\"|\\|{|}|[|]|,|:|1| ");

    const struct readings both = read_with_both(text.data, text.length, JSON_TOKENER_STRICT);
    ck_assert_msg(!both.json_c_accepts || (both.scanner_accepts && both.are_equal), "%s",
                  text.data);
    return both.json_c_accepts;
}

TEST(where_json_c_reads_a_damaged_text_the_scanner_reads_the_same)
{
    random_trials(10000, 1000, damaged);
}
