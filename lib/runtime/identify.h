/* From a command line, or from a set of loaded files, to the facts of a program. Nothing is run. */
#ifndef HPCCHECK_IDENTIFY_H
#define HPCCHECK_IDENTIFY_H

#include "command/command.h"
#include "runtime/program.h"

struct command_line {
    struct strings argv;
    struct strings env;
    /* The user's word on what the command really runs, or NULL. */
    const char *real_program;
    /* Set if this node's files are known not to be the task's. */
    struct unknown unknown;
    /* The most tasks that one node has; 0 if unknown. */
    uint32_t tasks_per_node;
    /* PATH and LD_LIBRARY_PATH as srun had them, or NULL. */
    const char *srun_path;
    const char *srun_library_path;
    /* Also see that every symbol is defined, which is too slow for a healthy launch. */
    bool looks_up_symbols;
};

/* Relative paths start in the working directory. */
struct program *program_identify(struct arena *arena, const struct command_line *line);

/* The second half of that: fills in the runtimes' facts from program->command and from the loader
 * and closure in program->files, however those were found. Returns NULL, or why the program is
 * unknown after all. */
const char *program_describe(struct arena *arena, struct program *program);

/* Whether the text is among the constants of the executable, or of the library that starts MPI for
 * it. Also true if they are too large to read. */
bool program_holds_text(const struct program *program, const char *text);

/* Likewise, but without its libraries. */
bool program_executable_holds_text(const struct program *program, const char *text);

#endif
