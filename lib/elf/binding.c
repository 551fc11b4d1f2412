#include "elf/binding.h"

#include <string.h>

#include "base/bounds.h"
#include "elf/flaws.h"
#include "elf/versions.h"

struct binder {
    struct arena *arena;
    struct closure closure;
    unsigned isa_level;
    /* Table entries looked at so far. */
    size_t steps;
};

static bool may_go_on(struct binder *binder)
{
    return ++binder->steps <= MAX_BINDING_STEPS;
}

/* The distribution keeps its own libraries consistent, and they are most of a closure. */
static bool needs_no_check(const struct binder *binder, const struct object *object)
{
    bool from_system = object->from_system && object != binder->closure.objects[0];

    for (size_t i = 0; i < object->dependency_count && from_system; i++)
        from_system = object->dependencies[i]->from_system;
    return from_system;
}

static const struct object *dependency_named(struct binder *binder, const struct object *object,
                                             const char *name)
{
    for (size_t i = 0; i < object->dependency_count && name && may_go_on(binder); i++)
        if (text_is(object->needed.items[i], name))
            return object->dependencies[i];
    return NULL;
}

/* If the library has no versions at all, the loader only warns. */
static bool lacks_version(struct binder *binder, const struct object *library,
                          const struct version *needed)
{
    const struct versions *versions = object_versions(binder->arena, library);

    for (size_t i = 0; i < versions->count; i++)
        if (!may_go_on(binder) ||
            (!versions->items[i].library && versions->items[i].hash == needed->hash &&
             text_is(versions->items[i].name, needed->name)))
            return false;
    return versions->defines_any && !versions->incomplete;
}

static struct load_fault check_versions(struct binder *binder, const struct object *object)
{
    const struct versions *versions = object_versions(binder->arena, object);
    struct load_fault fault = {FAULT_NONE};

    for (size_t i = 0; i < versions->count && !versions->incomplete; i++) {
        const struct version *needed = &versions->items[i];
        const struct object *library = dependency_named(binder, object, needed->library);
        if (!library || needed->weak || !lacks_version(binder, library, needed))
            continue;
        /* The newest of those that are missing tells how new a library it takes. */
        if (!fault.kind ||
            (fault.path == library->path && strverscmp(needed->name, fault.version) > 0))
            fault = (struct load_fault){FAULT_NO_VERSION, object, needed->library, needed->name,
                                        library->path};
    }
    return fault;
}

static struct load_fault check_isa_level(struct binder *binder, const struct object *object)
{
    const unsigned level = binder->isa_level > 0 ? object_isa_level(object) : 0;

    if (level <= binder->isa_level)
        return (struct load_fault){FAULT_NONE};
    return (struct load_fault){FAULT_NO_ISA_LEVEL, object,
                               text_format(binder->arena, "x86-64-v%u", level)};
}

static struct load_fault check_each(struct binder *binder,
                                    struct load_fault (*check)(struct binder *,
                                                               const struct object *))
{
    struct load_fault fault = {FAULT_NONE};

    for (size_t i = 0; i < binder->closure.count && !fault.kind; i++)
        if (!needs_no_check(binder, binder->closure.objects[i]))
            fault = check(binder, binder->closure.objects[i]);
    return fault;
}

struct load_fault binding_fault(struct arena *arena, struct closure closure, unsigned isa_level)
{
    struct binder binder = {arena, closure, isa_level};
    const struct load_fault fault = check_each(&binder, check_versions);

    return fault.kind ? fault : check_each(&binder, check_isa_level);
}
