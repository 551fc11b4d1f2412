/* The parts of inherited-setting and program-load that are judged beside srun, after it has failed
 * or waited. */
#ifndef HPCCHECK_CHECKS_SRUN_H
#define HPCCHECK_CHECKS_SRUN_H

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
    const char *host;
    struct step_export export;
    /* If the tasks failed as they do for a missing file, or unheard: the program as it looks on
     * this host with the tasks' variables. NULL if that says nothing of theirs. */
    const struct program *program;
};

/* Adds at most one finding. That of SRUN_WAITS holds only if slurmctld confirms the wait. */
void check_inherited_setting_of_srun(const struct srun_facts *srun, struct findings *out);

/* The part of that for an srun that has `program`, and has inherited a limited --export. */
void check_inherited_export(const struct srun_facts *srun, struct findings *out);

/* For an srun that has `program`: an undefined symbol, for which the nodes had no time to look. */
void check_program_load_of_srun(const struct srun_facts *srun, struct findings *out);

#endif
