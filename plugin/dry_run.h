/* What srun, sbatch and salloc do so that a dry run starts nothing and empties no file. */
#ifndef HPCCHECK_DRY_RUN_H
#define HPCCHECK_DRY_RUN_H

/* Call these two once the options are read. Each may end the client, with a message. */
void dry_run_prepare_srun(void);
void dry_run_reject_job(void);

/* In srun, once the step has been made. */
void dry_run_step_made(void);

#endif
