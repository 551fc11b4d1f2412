/* The value of --hpccheck. */
#include "../fuzz.h"
#include "policy/policy.h"
#include "slurm/step.h"

void fuzz(struct arena *arena, const struct input *input)
{
    const struct settings strict = {.mode = MODE_ENFORCE, .allow_override = false};
    struct job_options job_options;
    const char *error = job_options_parse(arena, input->text, &job_options);
    const struct policy policy =
        policy_for(arena, &strict, &job_options, &(struct step){0}, (struct strings){0});

    assert(!error || (!strpbrk(error, "\n\r\033") && !job_options.has_mode && !job_options.report));
    assert(job_options.mode < MODE_COUNT && (job_options.report || !job_options.dry_run));
    assert(policy.mode == MODE_ENFORCE && !policy.job_options.real_program);
    assert(!memchr(policy.job_options.skipped, true, sizeof policy.job_options.skipped));
}
