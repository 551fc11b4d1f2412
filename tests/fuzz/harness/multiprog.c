/* A --multi-prog file. */
#include "slurm/multiprog.h"
#include "../fuzz.h"

void fuzz(struct arena *arena, const struct input *input)
{
    static const uint32_t ranks[] = {0, 1, 7, UINT32_MAX};
    struct multiprog file;
    uint32_t offset = 0;
    uint32_t rank = 0;

    if (!multiprog_parse(arena, input->text, &file))
        return;
    for (size_t i = 0; i < COUNT_OF(ranks); i++)
        multiprog_argv(arena, &file, ranks[i], (struct strings){0});
    for (size_t i = 0; i < file.count && i < 8; i++)
        if (multiprog_first_ranks(&file, &file.lines[i], 64, &rank, 1))
            assert(rank < 64 && multiprog_line_for(&file, rank, &offset) == &file.lines[i]);
}
