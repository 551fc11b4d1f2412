/* The files into which srun's --output and --error send a step's output. */
#ifndef HPCCHECK_OUTPUT_FILES_H
#define HPCCHECK_OUTPUT_FILES_H

#include <time.h>

#include "slurm/srunline.h"

/* A file with something in it that an srun with this line and these variables may empty; NULL if
 * there is none. */
const char *output_file_at_risk(struct arena *arena, const struct srunline *line,
                                struct strings env);

/* A few of those files, for a step that has run and has written them since that time. */
struct strings output_files_written(struct arena *arena, const struct srunline *line,
                                    struct strings env, uint32_t job, uint32_t step, time_t since);

#endif
