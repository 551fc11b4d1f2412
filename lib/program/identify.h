/* From a command line, or from a set of loaded files, to the facts of a program. Nothing is run. */
#ifndef HPCCHECK_IDENTIFY_H
#define HPCCHECK_IDENTIFY_H

#include "command/command.h"
#include "program/program.h"

/* Relative paths start in the working directory. */
struct program *program_identify(struct arena *arena, const struct command_line *line);

/* The second half of that: fills in the runtimes' facts from program->command and from the loader
 * and closure in program->files, however those were found. Returns NULL, or why the program is
 * unknown after all. */
const char *program_describe(struct arena *arena, struct program *program);

/* For a program whose command is Python's: fills in the facts of the runtime whose launcher it
 * runs, if any. */
void program_describe_python(struct arena *arena, struct program *program);

/* Whether the text is among the constants of the executable, or of the library that starts MPI for
 * it. Also true if they are too large to read. */
bool program_holds_text(const struct program *program, const char *text);

/* Likewise, but without its libraries. */
bool program_executable_holds_text(const struct program *program, const char *text);

/* The -march that the executable records of its own build, unless that is the baseline; or NULL. */
const char *program_built_for(struct arena *arena, const struct program *program);

/* Whether MPI may start where the files show none: it is unknown, or could run other code. */
bool program_may_hide_mpi(const struct program *program);

#endif
