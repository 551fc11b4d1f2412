#include "checks/unstartable_script.h"

#include <string.h>

#include "base/file.h"
#include "base/quote.h"
#include "command/command.h"
#include "command/script_flaws.h"
#include "program/program.h"

struct flaw {
    bool present;
    const char *description;
    /* A command that takes the file's name; NULL if we know of none. */
    const char *repair;
};

/* A shell runs a script that lacks the line, but must not be given another language's. */
static const char *interpreter_line_repair(const char *path)
{
    const char *suffix = strrchr(path_base(path), '.');

    if (text_is(suffix, ".py"))
        return "sed -i '1i #!/usr/bin/env python3'";
    return !suffix || text_among(suffix, ".sh .bash .slurm .sbatch") ? "sed -i '1i #!/bin/bash'"
                                                                     : NULL;
}

void check_unstartable_script(const struct facts *facts, struct findings *out)
{
    const struct script_flaws *script = facts->program->command->script_flaws;

    if (!script)
        return;

    /* In the order in which the repairs must be made. */
    const struct flaw flaws[] = {
        {script->byte_order_mark, "starts with a byte order mark",
         "sed -i '1s/^\\xEF\\xBB\\xBF//'"},
        {script->carriage_return, "has Windows line ends", "sed -i 's/\\r$//'"},
        {script->leading_space, "has white space before its #!", "sed -i -z 's/^\\s*//'"},
        {script->no_interpreter_line, "has no #! line", interpreter_line_repair(script->path)},
        {script->not_executable, "is not executable", "chmod +x"},
    };
    struct strings descriptions = {0};
    struct strings repairs = {0};
    bool can_repair = true;

    for (size_t i = 0; i < COUNT_OF(flaws); i++) {
        if (!flaws[i].present)
            continue;
        strings_add(out->arena, &descriptions, flaws[i].description);
        can_repair = can_repair && flaws[i].repair;
        if (can_repair)
            strings_add(out->arena, &repairs,
                        say(out, "%s %s", flaws[i].repair, quote_word(out->arena, script->path)));
    }

    struct finding *finding = finding_add(out, ACTION_WARN, "the script %s %s", script->path,
                                          strings_join(out->arena, descriptions, ", and "));
    finding->found = "srun hands it straight to the kernel, with no shell in between";
    finding->result = result_is(out, "the task ends before the script's first command");
    finding_cure(out, finding,
                 can_repair ? strings_join(out->arena, repairs, "; ")
                            : "in the srun command, put its interpreter before it");
    finding->speaks = SPEAKS_ON_EVIDENCE;
    finding->symptom = SYMPTOM_FAILURE;
    finding->failure_status = script->status;
    finding_doubt(finding, "a task prolog may have changed the file since it was read");
}
