#include "inspect/script_signs.h"

#include <string.h>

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

static bool only_keeps_house(const struct outline_command *command)
{
    return text_among(path_base(command->words.items[0]),
                      "cd pwd export unset set ulimit umask module ml echo printf date exit");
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

bool script_is_alike_in_every_task(struct arena *arena, struct strings argv)
{
    static const char *const differences[] = {"SLURM", "HOST", "RANDOM", "PID", "PMI", "$$"};
    const struct outline outline = outline_of(arena, argv);

    for (size_t i = 0; i < outline.words.count; i++)
        for (size_t j = 0; j < COUNT_OF(differences); j++)
            if (strstr(outline.words.items[i], differences[j]))
                return false;
    for (size_t i = 0; i < outline.count; i++)
        if (!launches(&outline.items[i]) && !only_keeps_house(&outline.items[i]) &&
            !outline.items[i].continues)
            return false;
    return outline.count > 0 && !outline.has_branch && !outline.has_loop;
}

const char *script_unlaunched_program(struct arena *arena, struct strings argv)
{
    const struct outline outline = outline_of(arena, argv);
    const char *last = NULL;

    for (size_t i = 0; i < outline.count; i++) {
        const struct outline_command *command = &outline.items[i];
        if (launches(command))
            return NULL;
        if (!only_keeps_house(command) && !command->continues &&
            !text_among(command->words.items[0], "fi } cp mv rm mkdir tar gzip rsync tee ls"))
            last = path_base(command->words.items[0]);
    }
    return outline.has_loop || outline.has_background ? NULL : last;
}
