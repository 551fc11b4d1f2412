#include "inspect/probe.h"

#include <string.h>
#include <sys/wait.h>

#include "base/capture.h"
#include "base/env.h"
#include "base/number.h"
#include "program/program.h"
#include "program/transport.h"
#include "rules/psm2.h"
#include "slurm/step.h"

/* Enough to tell a workable limit from a low one, without taking other jobs' share of an MTT. */
#define MAX_TRIAL_BYTES GIB

struct probe_request probe_request_for(struct arena *arena, const struct inspection *inspection)
{
    const size_t index = inspection->step->local_tasks > 0 ? inspection->program_of[0] : 0;
    const struct program *program = inspection->programs[index].program;
    const struct facts facts = {
        .node = inspection->node,
        .program = program,
        .transport = transport_choose(arena, program, inspection->node),
    };
    const bool two = facts.transport->psm2 != USE_NO && psm2_has_own_user(&facts);

    return (struct probe_request){
        inspection_fixed_env(arena, inspection, index, program_env(program)),
        inspection->step->memory, two ? 2 : 1};
}

static struct strings run_helper(struct arena *arena, struct strings env, const char *probe,
                                 uint64_t argument)
{
    const char *const argv[] = {PROBE_PATH, probe, text_format(arena, "%" PRIu64, argument), NULL};
    const struct capture run = capture_output(arena, argv, env, PROBE_TIMEOUT_MS);
    const int status = run.wait_status;
    struct strings lines = strings_split(arena, run.text, "\n");

    if (run.error)
        strings_add(arena, &lines,
                    text_format(arena, "cannot run %s: %s", argv[0], strerror(run.error)));
    else if (!run.is_whole)
        strings_add(arena, &lines,
                    text_format(arena, "no answer within %d s", PROBE_TIMEOUT_MS / 1000));
    else if (WIFSIGNALED(status))
        strings_add(arena, &lines,
                    text_format(arena, "the probe died: %s", strsignal(WTERMSIG(status))));
    else if (WEXITSTATUS(status) != 0)
        strings_add(arena, &lines,
                    text_format(arena, "the probe exited with %d", WEXITSTATUS(status)));
    return lines;
}

struct probe_results probe_run(struct arena *arena, const struct probe_request *request)
{
    /* These two would run the user's code. */
    const struct strings env =
        env_with(arena, env_with(arena, request->env, "LD_PRELOAD", NULL), "LD_AUDIT", NULL);
    const uint64_t bound =
        number_min(request->memory > 0 ? request->memory : UNLIMITED, MAX_TRIAL_BYTES);
    struct probe_results results;

    results.verbs = run_helper(arena, env, "verbs", bound);
    results.psm2 = run_helper(arena, env, "psm2", request->endpoints);
    return results;
}
