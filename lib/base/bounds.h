/* Past any of these a program is unknown. docs/limits.md states them. */
#ifndef HPCCHECK_BOUNDS_H
#define HPCCHECK_BOUNDS_H

enum {
    MAX_LIBRARIES = 4096,
    MAX_LIBRARY_DEPTH = 2048,
    MAX_SEARCH_DIRECTORIES = 4096,
    MAX_SYMBOLS = 4 << 20,
    MAX_SECTION_BYTES = 64 << 20,
    MAX_WRAPPERS = 16,
    MAX_PROGRAMS = 64,
    MAX_SCRIPT_BYTES = 1 << 20,
    MAX_PARAMETER_FILE_BYTES = 1 << 20,
};

#endif
