/* A shell as it follows a script, without running anything.
 *
 * A *run* is one way through the script. Where the way depends on something that we do not know,
 * such as the task's rank, the run makes a *choice*; and the script is run again until every
 * combination of choices has been tried. So what holds in all runs holds for every task. */
#ifndef HPCCHECK_SHELL_STATE_H
#define HPCCHECK_SHELL_STATE_H

#include "base/bounds.h"
#include "base/tri.h"
#include "command/resolve.h"
#include "command/shell_syntax.h"

/* In a value, these stand for what is not known: a number below 2^32, and any text. */
#define SOME_NUMBER "\x01"
#define SOME_TEXT "\x02"

struct shell_variable {
    const char *name;
    /* NULL if it is unset, or an array. */
    const char *value;
    bool may_be_unset;
    bool is_array;
    struct strings elements;
    bool exported;
    /* The script has given it a value, or unset it. */
    bool changed;
    /* The variable that it was computed from, if that differs by task; else NULL. */
    const char *source;
};

struct shell_choice {
    uint32_t taken;
    uint32_t options;
};

/* What lasts for one run. */
struct shell_run {
    struct strings arguments;
    bool exits_on_error;
    bool rejects_unset;
    enum tri succeeded;
    unsigned line;
    size_t variable_count;
    size_t choice_count;
    /* As for a variable, of what has been read since it was cleared. */
    const char *source;
    /* The command that the script has started, if any; and the source of each of its words. */
    struct strings program;
    struct strings program_sources;
    bool replaced_by_program;
};

struct shell {
    struct arena *arena;
    /* The shell's own command, whose environment it starts with. */
    const struct command *command;
    const struct resolve_hints *hints;
    bool is_bash;
    /* The names of the functions that it inherits. */
    struct strings functions;
    struct shell_objection objection;
    /* The first variable that differs by task and that any run has read; or NULL. */
    const char *first_source;
    bool uses_job_variable;
    size_t work_done;
    struct index *inherited;

    struct shell_run run;
    struct shell_variable variables[MAX_SHELL_VARIABLES];
    /* A run repeats this many choices of the one before it. */
    size_t planned_choices;
    struct shell_choice choices[MAX_SHELL_CHOICES];
};

/* Keeps the first objection. The functions here go on giving harmless results after it. */
void shell_object(struct shell *shell, const char *format, ...) PRINTF_LIKE(2, 3);

/* Counts the handling of so many bytes. False once there is an objection. */
bool shell_spend(struct shell *shell, size_t bytes);

/* From 0 to `options` - 1. */
uint32_t shell_choose(struct shell *shell, uint32_t options);
bool shell_decide(struct shell *shell, enum tri answer);

/* Prepares the choices of another run. False if all have been tried. */
bool shell_plan_next_run(struct shell *shell);

bool shell_is_known(const char *value);
/* Text from outside the script, which might hold the bytes that stand for the unknown. */
const char *shell_import(const char *text);

/* The variable as the script finds it. */
const struct shell_variable *shell_inherited(struct shell *shell, const char *name);
/* The variable as it is now. Reading it notes its source. */
struct shell_variable *shell_variable(struct shell *shell, const char *name);
const struct shell_variable *shell_read(struct shell *shell, const char *name);
void shell_note_source(struct shell *shell, const char *source);

#endif
