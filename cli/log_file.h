/* Reading a log from a file or a pipe, line by line. */
#ifndef HPCCHECK_CLI_LOG_FILE_H
#define HPCCHECK_CLI_LOG_FILE_H

#include "command.h"
#include "summary/reader.h"

/* "-" is standard input. A file that cannot be read is reported, and the others are still read.
 * Stops early if the reader's store overflows. Returns an exit status. */
int log_files_read(const struct invocation *invocation, struct strings paths,
                   struct reader *reader);

#endif
