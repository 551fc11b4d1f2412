/* Has the inspector explain an srun that fails or waits. */
#ifndef HPCCHECK_PLUGIN_SRUN_TROUBLE_H
#define HPCCHECK_PLUGIN_SRUN_TROUBLE_H

#include <stdint.h>

/* These three follow srun's progress, in this order. */
void srun_trouble_begin(int count, char **arguments);
void srun_trouble_options_read(void);
void srun_trouble_step_made(uint32_t job, uint32_t step);

#endif
