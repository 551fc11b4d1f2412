/* What is held back at launch, and whether the step is watched. */
#include "command/command.h"
#include "output/message.h"
#include "program/identify.h"
#include "program/mpi.h"
#include "watch/watch.h"

/* Many programs end with a failure after printing their help, so then a failure is no evidence. */
static bool only_asks(const struct inspection *inspection, const struct finding *finding)
{
    const struct program *program = inspection->programs[finding->program].program;

    return !program->unknown && command_only_asks(program->command);
}

static bool waits(const struct inspection *inspection, const struct finding *finding, pid_t task)
{
    const struct program *program = inspection->programs[finding->program].program;

    if (finding->action != ACTION_WARN || inspection->policy.job_options.report)
        return false;
    return only_asks(inspection, finding) || finding->speaks == SPEAKS_ON_EVIDENCE ||
           (finding->doubt && program->mpi->doubt && inspection->policy.settings->watches &&
            task != 0);
}

/* Returns whether the watcher could learn more about the finding. */
static bool take_finding(struct watch *watch, const struct inspection *inspection,
                         struct finding *finding, pid_t task)
{
    const bool is_open =
        finding->action < ACTION_FIX && (inspection->step->leads || finding->scope == SCOPE_NODE);
    const bool is_about_pmi = is_open && checks[finding->id]->depends_on_pmi_type;

    watch->owes_outcome |= is_open || (finding->action == ACTION_FIX && inspection->step->leads &&
                                       finding->speaks != SPEAKS_NEVER);
    watch->has_open_pmi_finding |= is_about_pmi;
    if (!waits(inspection, finding, task)) {
        watch->known_at_launch[finding->id] = true;
        return is_about_pmi;
    }
    if (finding->symptom == SYMPTOM_FAILURE && message_is_for_this_node(inspection, finding) &&
        !only_asks(inspection, finding) && !suspicions_have(&watch->deferred, finding->id))
        suspicions_add(&watch->deferred,
                       &(struct suspicion){*finding, .seen = {CALLER_EXECUTABLE, .is_task = true}});
    finding->action = ACTION_OFF;
    return is_about_pmi || finding->speaks != SPEAKS_ON_EVIDENCE ||
           finding->symptom != SYMPTOM_FAILURE;
}

static struct watch *watch_new(struct arena *arena, const struct request *request, pid_t task)
{
    struct watch *watch = arena_alloc(arena, sizeof *watch);

    watch->arena = watch->deferred.arena = watch->confirmed.arena = arena;
    watch->request = *request;
    watch->subjects.request = &watch->request;
    watch->subjects.tree.root = task;
    watch->subjects.screen = screen_new(arena);
    watch->sampler = sampler_start(arena, request, task);
    return watch;
}

struct watch *watch_launch(struct arena *arena, const struct request *request,
                           struct inspection *inspection, pid_t task)
{
    struct watch *watch = watch_new(arena, request, task);
    const struct policy *policy = &inspection->policy;
    bool can_learn_more = false;

    watch->policy = *policy;
    if (policy->mode == MODE_OFF || inspection->refused || policy->job_options.dry_run)
        return watch;
    for (size_t i = 0; i < inspection->findings.count; i++)
        can_learn_more |= take_finding(watch, inspection, inspection->findings.items[i], task);
    watch->follows_task =
        policy->settings->watches && task != 0 && request->step->node_index == 0 &&
        (can_learn_more ||
         program_may_hide_mpi(inspection->programs[inspection->program_of[0]].program));
    if (watch->follows_task || watch->owes_outcome)
        watch->logged = logged_program_of(
            arena, inspection,
            inspection->findings.count > 0 ? inspection->findings.items[0] : NULL);
    return watch;
}

struct watch *watch_batch(struct arena *arena, const struct request *request, pid_t task)
{
    struct watch *watch = watch_new(arena, request, task);

    watch->policy = policy_for(arena, request->settings, request->job_options, request->step,
                               (struct strings){0});
    watch->follows_task = task != 0;
    watch->logged = (struct logged_program){.seen = SEEN_UNKNOWN, .unseen = UNKNOWN_SCRIPT};
    return watch;
}
