#include "output/json.h"

#include <json_c_version.h>
#include <json_object.h>

#include "base/library.h"
#include "base/quote.h"

#if JSON_C_VERSION_NUM < (14 << 8)
#define JSON_SONAME "libjson-c.so.4"
#else
#define JSON_SONAME "libjson-c.so.5"
#endif

struct json_library {
    __typeof__(json_object_new_object) *new_object;
    __typeof__(json_object_new_array) *new_array;
    __typeof__(json_object_new_string) *new_string;
    __typeof__(json_object_new_int64) *new_int64;
    __typeof__(json_object_new_boolean) *new_boolean;
    __typeof__(json_object_object_add) *object_add;
    __typeof__(json_object_array_add) *array_add;
    __typeof__(json_object_to_json_string_ext) *to_string;
    __typeof__(json_object_put) *put;
};

struct document {
    struct json_library library;
    struct json_object *root;
};

static bool load_library(struct json_library *library)
{
    void *handle = library_open(JSON_SONAME);

    if (!handle)
        return false;
    *library = (struct json_library){
        LIBRARY_FUNCTION(handle, json_object_new_object),
        LIBRARY_FUNCTION(handle, json_object_new_array),
        LIBRARY_FUNCTION(handle, json_object_new_string),
        LIBRARY_FUNCTION(handle, json_object_new_int64),
        LIBRARY_FUNCTION(handle, json_object_new_boolean),
        LIBRARY_FUNCTION(handle, json_object_object_add),
        LIBRARY_FUNCTION(handle, json_object_array_add),
        LIBRARY_FUNCTION(handle, json_object_to_json_string_ext),
        LIBRARY_FUNCTION(handle, json_object_put),
    };
    return library->new_object && library->new_array && library->new_string && library->new_int64 &&
           library->new_boolean && library->object_add && library->array_add &&
           library->to_string && library->put;
}

static void release_document(void *data)
{
    const struct document *document = data;

    if (document->root)
        document->library.put(document->root);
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
    if ((key ? parent.library->object_add(parent.object, key, value)
             : parent.library->array_add(parent.object, value)) != 0) {
        parent.library->put(value);
        arena_exhausted(parent.arena);
    }
    parent.object = value;
    return parent;
}

struct json json_start(struct arena *arena)
{
    struct document *document = arena_guard(arena, sizeof *document, release_document);

    if (load_library(&document->library))
        document->root = checked(arena, document->library.new_object());
    return (struct json){arena, &document->library, document->root};
}

struct json json_add_object(struct json parent, const char *key)
{
    return attach(parent, key, checked(parent.arena, parent.library->new_object()));
}

struct json json_add_array(struct json parent, const char *key)
{
    return attach(parent, key, checked(parent.arena, parent.library->new_array()));
}

void json_add_string(struct json parent, const char *key, const char *value)
{
    const char *safe = value ? quote_visible(parent.arena, value) : NULL;

    attach(parent, key, safe ? checked(parent.arena, parent.library->new_string(safe)) : NULL);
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
        attach(parent, key, checked(parent.arena, parent.library->new_int64((int64_t)value)));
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
    attach(parent, key, checked(parent.arena, parent.library->new_boolean(value)));
}

static const char *to_text(struct json json, int flags)
{
    const char *text = json.library->to_string(json.object, flags | JSON_C_TO_STRING_NOSLASHESCAPE);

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
