/* An executable or library. */
#include "../fuzz.h"
#include "runtime/initialiser.h"
#include "runtime/marks.h"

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

    const struct marks marks = marks_of(&object);
    for (enum mark mark = 0; mark < MARK_COUNT; mark++)
        marks_word(arena, &marks, mark, 20);
}
