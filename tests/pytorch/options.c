/* For options.py. Each line of input is torchrun's variables and then its words, with a tab after
 * each. Each line of output is the settings that hpccheck reads from them, or "unknown". */
#include <stdio.h>
#include <stdlib.h>

#include "runtime/torch_options.h"

static void print_settings(struct arena *arena, void *line)
{
    const struct strings fields = strings_fields(arena, line, "\t");
    struct torch_value values[TORCH_SETTINGS];
    struct strings env = {0};
    struct strings words = {0};

    for (size_t i = 0; i + 1 < fields.count; i++)
        strings_add(arena, text_starts(fields.items[i], "PET_") ? &env : &words, fields.items[i]);
    if (!torchrun_options(arena, words, env, values)) {
        puts("unknown");
        return;
    }
    for (size_t i = 0; i < TORCH_SETTINGS; i++)
        printf("%s=%s%c", values[i].option, values[i].text, i + 1 < TORCH_SETTINGS ? '\t' : '\n');
}

int main(void)
{
    char *line = NULL;
    size_t size = 0;

    while (getline(&line, &size, stdin) > 0)
        arena_run(print_settings, line);
    free(line);
    return 0;
}
