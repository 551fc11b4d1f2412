/* The part of inherited-setting that is judged beside srun, after it has failed or waited. */
#ifndef HPCCHECK_INHERITED_SETTING_H
#define HPCCHECK_INHERITED_SETTING_H

#include "checks/check.h"
#include "slurm/srun_trouble.h"
#include "slurm/step.h"

struct srun_facts {
    enum srun_trouble trouble;
    struct srunline line;
    /* As srun found it. */
    struct strings env;
    /* srun's exit status, unless it waits. */
    uint8_t status;
    /* A launcher has started it, and throws away what it and the nodes print. */
    bool is_unheard;
    struct step_export export;
    /* After SRUN_TASKS_FAILED under an inherited, limited --export: the program as it looks here
     * with the tasks' variables. Else NULL. */
    const struct program *program;
};

/* Adds at most one finding. That of SRUN_WAITS holds only if slurmctld confirms the wait. */
void check_inherited_setting_of_srun(const struct srun_facts *srun, struct findings *out);

/* The part of that for an srun that has `program`. */
void check_inherited_export(const struct srun_facts *srun, struct findings *out);

#endif
