/* What is known of a variable that a script reads or sets, by its name. */
#ifndef HPCCHECK_COMMAND_VARIABLES_H
#define HPCCHECK_COMMAND_VARIABLES_H

#include "base/text.h"

/* It only chooses a task's GPU, network adapter or CPUs. */
bool variable_places_task(const char *name);

/* The first of these names that does more than choose a GPU, which no check asks about; or NULL. */
const char *variable_first_beyond_gpu(struct strings names);

/* It decides which file a name stands for, or which libraries are loaded. */
bool variable_steers_loading(const char *name);

/* Bash or dash gives it a value, or acts on its value. */
bool variable_is_shells(const char *name);

/* Slurm gives it to all the tasks of a node alike. */
bool variable_describes_job(const char *name);

/* One task of a step may find another value in it than the next. */
bool variable_differs_by_task(const char *name);

/* No runtime claims it as a setting, but how MPI starts may depend on it. */
bool variable_affects_start(const char *name);

#endif
