/* From what the checks propose to what is done, by the site's settings and the job's options. */
#ifndef HPCCHECK_POLICY_H
#define HPCCHECK_POLICY_H

#include "policy/mode.h"
#include "rules/check.h"

/* policy_select() for a step that has been described in full. */
struct policy policy_for(struct arena *arena, const struct settings *settings,
                         const struct job_options *job_options, const struct step *step,
                         struct strings programs);

/* Whether the site has turned the check off. */
bool policy_drops(const struct policy *policy, enum check_id id);

/* Whether a finding with that ID would get its fix. */
bool policy_fixes(const struct policy *policy, enum check_id id);

/* Sets finding->proposed to what enforce mode would do here, and finding->action to what is
 * done. ACTION_OFF leaves the finding to the log. */
void policy_decide(struct arena *arena, const struct policy *policy, const struct facts *facts,
                   struct finding *finding);

#endif
