/* The files into which srun's --output and --error send a step's output. */
#ifndef HPCCHECK_OUTPUT_FILES_H
#define HPCCHECK_OUTPUT_FILES_H

#include "slurm/srunline.h"

/* A file with something in it that an srun with this line and these variables may empty; NULL if
 * there is none. */
const char *output_file_at_risk(struct arena *arena, const struct srunline *line,
                                struct strings env);

#endif
