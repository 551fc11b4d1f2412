/* ELF files that a test compiles for itself. */
#ifndef HPCCHECK_FIXTURES_H
#define HPCCHECK_FIXTURES_H

#include "elf/loader.h"
#include "unit.h"

/* Runs a bash script that has these commands:
 *   lib PATH [FLAG|LIBRARY...]   a library whose soname is its base name
 *   exe PATH [FLAG|LIBRARY...]   a program
 *   poke PATH OFFSET BYTES       overwrites bytes, given as for printf
 * RPATH=LIST and RUNPATH=LIST are flags; $CODE is more C to compile in. */
struct text fixtures_make(const char *script);

/* Loads ./app with these space-separated variables. Returns as loader_run() does. */
const char *fixtures_load(const char *variables, struct loader **loader);

/* A writable copy, aligned for object_parse(). */
char *fixtures_read(const char *path, size_t *size);

#endif
