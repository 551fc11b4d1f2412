/* The part of inherited-setting that is judged beside srun, after it has failed
 * or waited. */
#ifndef HPCCHECK_CHECKS_SRUN_H
#define HPCCHECK_CHECKS_SRUN_H

#include "rules/check.h"
#include "slurm/srun_trouble.h"
#include "slurm/step.h"

/* Beside these, the step has srun's own line, variables and host. The program is as it looks on
 * that host with the tasks' variables, if they failed as they do for a missing file, or unheard. */
struct srun_facts {
    enum srun_trouble trouble;
    /* srun's exit status, unless it waits. */
    uint8_t status;
    /* A launcher has started it, and throws away what it and the nodes print. */
    bool is_unheard;
};

/* Adds at most one finding. That of SRUN_WAITS holds only if slurmctld confirms the wait. */
void check_inherited_setting_of_srun(const struct facts *facts, struct findings *out);

/* The part of that for an srun that has inherited a limited --export. */
void check_inherited_export(const struct facts *facts, struct findings *out);

#endif
