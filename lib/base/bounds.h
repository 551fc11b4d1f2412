/* How much of a user's program is examined. docs/limits.md says what happens past each bound. */
#ifndef HPCCHECK_BOUNDS_H
#define HPCCHECK_BOUNDS_H

enum {
    MAX_LIBRARIES = 4096,
    MAX_LIBRARY_DEPTH = 2048,
    MAX_SEARCH_DIRECTORIES = 4096,
    MAX_SYMBOLS = 4 << 20,
    MAX_VERSIONS = 4096,
    /* Entries of version tables that one search for a missing version may read. */
    MAX_BINDING_STEPS = 2 << 20,
    MAX_SECTION_BYTES = 64 << 20,
    MAX_WRAPPERS = 16,
    MAX_PROGRAMS = 64,
    MAX_SCRIPT_BYTES = 1 << 20,
    /* Of a shell script that is followed. The work is what all its expansions add up to, over all
     * its branches and tasks. */
    MAX_SHELL_BYTES = 64 << 10,
    MAX_SHELL_WORK_BYTES = 2 << 20,
    MAX_SHELL_DEPTH = 16,
    MAX_SHELL_VARIABLES = 256,
    MAX_SHELL_CHOICES = 256,
    MAX_PARAMETER_FILE_BYTES = 1 << 20,
    /* Of the words on a command line that may name a file: those tried, and those read. */
    MAX_NAMED_PATHS = 256,
    MAX_NAMED_FILES = 32,
    /* Of a running step, at each look: its processes, and each one's threads and mappings. */
    MAX_PROCESSES = 128,
    MAX_THREADS = 64,
    MAX_MAPPINGS = 16384,
    /* Of a process's environment, and of its command line. */
    MAX_PROCESS_LIST_BYTES = 1 << 20,
    /* More than Linux lets a program have of either. */
    MAX_EXEC_BYTES = 8 << 20,
    /* In the search for a process's connections. Each line of the table has 150 bytes. */
    MAX_OPEN_FILES = 1024,
    MAX_TCP_TABLE_BYTES = 512 << 10,
};

#endif
