/* The inspector's work beside srun, for a warning that a node has sent; see slurm/relay.h. */
#ifndef HPCCHECK_INSPECTOR_RELAY_H
#define HPCCHECK_INSPECTOR_RELAY_H

/* `srun` is its process id. Returns the exit status. */
int relay_write(const char *srun);

#endif
