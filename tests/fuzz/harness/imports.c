/* Python source. */
#include "command/imports.h"
#include "../fuzz.h"

void fuzz(struct arena *arena, const struct input *input)
{
    if (imports_package(arena, input->text, "mpi4py"))
        assert(strstr(input->text, "import") || strstr(input->text, "from"));
}
