/* The inspector's work for an srun that has failed or waits; see slurm/srun_trouble.h. */
#ifndef HPCCHECK_INSPECTOR_SRUN_H
#define HPCCHECK_INSPECTOR_SRUN_H

/* Prints any explanation on standard error, and returns the exit status. */
int srun_explain(int argc, char **argv);

#endif
