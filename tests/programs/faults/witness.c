/* A library that appends the name of each program that loads it to the file "loaded". */
#include <errno.h>
#include <stdio.h>

__attribute__((constructor)) static void leave_mark(void)
{
    FILE *file = fopen("loaded", "ae");

    if (file) {
        (void)fprintf(file, "%s\n", program_invocation_short_name);
        (void)fclose(file);
    }
}
