/* The inspector's work for an srun that is about to make a dry run; see slurm/srun_trouble.h. */
#ifndef HPCCHECK_INSPECTOR_DRY_RUN_H
#define HPCCHECK_INSPECTOR_DRY_RUN_H

/* `srun` is its process id. Returns the exit status. */
int dry_run_review(const char *srun, const char *asked);

#endif
