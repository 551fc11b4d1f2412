/* Which mode a step gets. The plugin needs this much of the policy without the inspector. */
#ifndef HPCCHECK_MODE_H
#define HPCCHECK_MODE_H

#include "policy/settings.h"
#include "slurm/identity.h"

struct policy {
    const struct settings *settings;
    /* The job's options, less any that the site forbids. */
    struct job_options job_options;
    /* Some options would have weakened the checks, and the site forbids that. */
    bool job_options_ignored;
    enum mode mode;
};

/* `programs` holds every name and path by which the step's programs are known so far. */
struct policy policy_select(struct arena *arena, const struct settings *settings,
                            const struct job_options *job_options, const struct step_identity *step,
                            struct strings programs);

/* Whether there is anything to do. An exempt step is still inspected if it asks for a report. */
bool policy_needs_inspection(const struct policy *policy);

/* Whether the user sees any message. */
bool policy_prints(const struct policy *policy);

#endif
