#include "json.h"

#include <json_object.h>

#include "base/quote.h"

static void release_document(void *root)
{
    json_object_put(*(struct json_object **)root);
}

static struct json_object *checked(struct arena *arena, struct json_object *object)
{
    if (!object)
        arena_exhausted(arena);
    return object;
}

/* json-c's null is a NULL pointer. */
static struct json attach(struct json parent, const char *key, struct json_object *value)
{
    if ((key ? json_object_object_add(parent.object, key, value)
             : json_object_array_add(parent.object, value)) != 0) {
        json_object_put(value);
        arena_exhausted(parent.arena);
    }
    parent.object = value;
    return parent;
}

struct json json_start(struct arena *arena)
{
    struct json_object **root = arena_guard(arena, sizeof(struct json_object *), release_document);

    *root = checked(arena, json_object_new_object());
    return (struct json){arena, *root};
}

struct json json_add_object(struct json parent, const char *key)
{
    return attach(parent, key, checked(parent.arena, json_object_new_object()));
}

struct json json_add_array(struct json parent, const char *key)
{
    return attach(parent, key, checked(parent.arena, json_object_new_array()));
}

void json_add_string(struct json parent, const char *key, const char *value)
{
    const char *safe = value ? quote_visible(parent.arena, value) : NULL;

    attach(parent, key, safe ? checked(parent.arena, json_object_new_string(safe)) : NULL);
}

void json_add_strings(struct json parent, const char *key, struct strings values)
{
    const struct json array = json_add_array(parent, key);

    for (size_t i = 0; i < values.count; i++)
        json_add_string(array, NULL, values.items[i]);
}

void json_add_number(struct json parent, const char *key, uint64_t value)
{
    if (value > INT64_MAX)
        json_add_string(parent, key, "unlimited");
    else
        attach(parent, key, checked(parent.arena, json_object_new_int64((int64_t)value)));
}

void json_add_known(struct json parent, const char *key, uint64_t value)
{
    if (value == 0)
        attach(parent, key, NULL);
    else
        json_add_number(parent, key, value);
}

void json_add_bool(struct json parent, const char *key, bool value)
{
    attach(parent, key, checked(parent.arena, json_object_new_boolean(value)));
}

static const char *to_text(struct json json, int flags)
{
    const char *text =
        json_object_to_json_string_ext(json.object, flags | JSON_C_TO_STRING_NOSLASHESCAPE);

    if (!text)
        arena_exhausted(json.arena);
    return text;
}

const char *json_text(struct json json)
{
    return to_text(json, JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED);
}

const char *json_line(struct json json)
{
    return to_text(json, JSON_C_TO_STRING_PLAIN);
}
