#include "inspect/script_signs.h"

#include "base/file.h"
#include "command/outline.h"
#include "program/identify.h"

enum {
    MAX_IDENTIFIED = 32
};

static bool launches(const struct outline_command *command)
{
    for (size_t i = 0; i < command->words.count &&
                       !text_among(command->words.items[0], "echo printf which type command");
         i++)
        if (runtime_is_launcher(path_base(command->words.items[i])) ||
            text_among(path_base(command->words.items[i]), "srun torchrun accelerate"))
            return true;
    return false;
}

/* Scripts often print themselves, or a file of the system's. */
static bool may_print_log(const struct outline_command *command)
{
    const char *last = command->words.items[command->words.count - 1];

    return !command->is_redirected && command->words.count > 1 &&
           text_among(path_base(command->words.items[0]),
                      "cat zcat tail head less more grep egrep sed awk") &&
           !text_among(last, "$0 ${0}") && !text_starts(last, "/proc/") &&
           !text_starts(last, "/etc/");
}

bool script_owns_failure(struct arena *arena, struct strings argv, bool has_failed)
{
    const struct outline outline = outline_of(arena, argv);
    size_t launch_count = 0;

    for (size_t i = 0; i < outline.count; i++) {
        if (may_print_log(&outline.items[i]))
            return false;
        launch_count += launches(&outline.items[i]);
    }
    /* A later command often hides the status. But with a single launch, there was no second try. */
    return has_failed || (launch_count == 1 && !outline.has_loop);
}

bool script_runs_mpi_twice(struct arena *arena, struct strings argv, struct strings env)
{
    const struct outline outline = outline_of(arena, argv);
    size_t runs = 0;

    for (size_t i = 0; i < outline.count && i < MAX_IDENTIFIED; i++)
        runs += program_starts_mpi(
            program_identify(arena, &(struct command_line){outline.items[i].words, env}));
    return runs > 1;
}
