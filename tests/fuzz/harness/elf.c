/* An executable or library. */
#include "../fuzz.h"
#include "elf/binding.h"
#include "elf/flaws.h"
#include "elf/marks.h"
#include "program/initialiser.h"
#include "program/runtime.h"

void fuzz(struct arena *arena, const struct input *input)
{
    static const char *const symbols[] = {"MPI_Init", "main", "MPII_Version_string", "absent"};
    struct object object = {0};

    if (object_parse(arena, input->bytes, &object) != OBJECT_OK)
        return;
    /* Reads each string to its end. */
    text_format(arena, "%s%s%s%s%s", object.interpreter, object.soname, object.rpath,
                object.runpath, strings_join(arena, object.needed, " "));
    for (size_t i = 0; i < COUNT_OF(symbols); i++) {
        const bool held = object_holds(&object, symbols[i]);
        assert(held || !object_exports(&object, symbols[i]));
        assert(held || !object_calls(&object, symbols[i]));
        assert(held || !object_string(arena, &object, symbols[i]));
    }
    initialiser_import(&object);
    object_is_stripped(&object);
    flaw_of_library(input->bytes, &object);

    /* It is its own every dependency, so that its needs are matched against its definitions. */
    struct object *only = &object;
    object.dependencies = arena_array(arena, object.needed.count, sizeof(void *));
    while (object.dependency_count < object.needed.count)
        object.dependencies[object.dependency_count++] = &object;
    binding_fault(arena, (struct closure){&only, 1}, 4);

    const struct strings wanted = runtime_marks(arena);
    const struct span constants = object_section(&object, ".rodata");
    struct marks marks = marks_new(arena, mark_set_new(arena, wanted));
    marks_scan(&marks, constants);
    for (size_t i = 0; i < wanted.count; i++) {
        const struct span found = marks_find(&marks, wanted.items[i]);
        assert(found.bytes == mark_find_in(constants, wanted.items[i]).bytes);
        mark_word(arena, found, 20);
    }
}
