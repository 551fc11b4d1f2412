/* From what the checks propose to what is done, by the site's settings and the job's words. */
#ifndef HPCCHECK_POLICY_H
#define HPCCHECK_POLICY_H

#include "checks/check.h"
#include "policy/settings.h"

struct policy {
    const struct settings *settings;
    /* The job's words, less any that the site forbids. */
    struct job_options job_options;
    /* Some words would have weakened the checks, and the site forbids that. */
    bool job_options_ignored;
    enum mode mode;
};

/* `programs` holds every name and path by which the step's programs are known so far. */
struct policy policy_for(struct arena *arena, const struct settings *settings,
                         const struct job_options *job_options, const struct step *step,
                         struct strings programs);

/* Whether there is anything to do. An exempt step is still inspected if it asks for a report. */
bool policy_needs_inspection(const struct policy *policy);

/* Whether the user is told anything. */
bool policy_prints(const struct policy *policy);

/* Whether the site has turned the check off. */
bool policy_drops(const struct policy *policy, enum check_id id);

/* Sets finding->proposed to what enforce mode would do here, and finding->action to what is
 * done. ACTION_OFF leaves the finding to the log. */
void policy_decide(struct arena *arena, const struct policy *policy, const struct step *step,
                   const struct program *program, struct finding *finding);

#endif
