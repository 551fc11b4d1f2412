/* Linked to a program, this gives it 32 MiB of constants that must be searched for a runtime. */
#include <unistd.h>

const char large_table[32 << 20] = {1};

/* Large constants are read only in a program that imports this, as every MPI does. */
int (*const asks_for_host_name)(char *, size_t) = gethostname;
