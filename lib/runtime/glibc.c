/* The loader, and the C library's names for errors and signals. Only what they print matters here.
 */
#include "program/runtime.h"

static const struct failure_text failures[] = {
    {TEXT_CAUSE,
     "program-load",
     {"error while loading shared libraries"},
     "a library that the program needs is not on the library path of the node that ran it",
     "load the modules that the program was built with, in the job's script"},
    {TEXT_CAUSE,
     "program-load",
     {"' not found (required by"},
     "a library is older than the one that the program was built with",
     "load the modules that the program was built with; for a GLIBC_ version, build it on this "
     "kind of node"},
    {TEXT_CAUSE,
     "program-load",
     {"symbol lookup error"},
     "a library was found, but not the copy that the program was built with",
     "load the modules that the program was built with, and no others"},
    {TEXT_CAUSE,
     "program-load",
     {"CPU ISA level is lower than required"},
     "the program was built for a newer processor",
     "choose newer nodes with --constraint, or build it for these",
     "glibc's source"},
    {TEXT_HINT,
     "program-load",
     {"\\r': No such file or directory", "^M: bad interpreter"},
     "the script has Windows line ends",
     "run sed -i 's/\\r$//' on it"},
    {TEXT_NOTICE,
     "open-files",
     {"Too many open files"},
     "a process ran out of open files, and MPI takes one or two for each peer",
     "run `ulimit -Sn hard` before the launch",
     "glibc's source"},
    {TEXT_HINT,
     "task-signal",
     {"Illegal instruction"},
     "the code was built for another processor, or a bug has made it trap",
     "if it runs on the machine that built it, rebuild it on this kind of node"},
    {TEXT_HINT,
     "shm-space",
     {"Bus error"},
     "in an MPI job this often means that /dev/shm is full, since its pages are allocated only "
     "when touched",
     "compare `srun df -h /dev/shm` with the job's shared memory"},
    {0},
};

const struct runtime glibc_runtime = {
    .name = "glibc",
    .failures = failures,
};
