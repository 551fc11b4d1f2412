#include "checks/task_signal.h"

#include <signal.h>

#include "base/env.h"
#include "base/number.h"
#include "checks/cure.h"
#include "slurm/cluster.h"
#include "slurm/step.h"

enum {
    SHELL_SIGNAL_STATUS = 128,
    /* Ranks run the same code, so if one has used this share of its stack, another may overflow. */
    DEEP_STACK_DIVISOR = 4,
};

static const struct srun_option kill_on_bad_exit = {"--kill-on-bad-exit", sizeof "--k" - 1, 'K'};
static const struct srun_option wait_seconds = {"--wait", sizeof "--wait" - 1, 'W', true};

static const char *const signal_names[] = {
    [SIGHUP] = "SIGHUP",   [SIGINT] = "SIGINT",   [SIGQUIT] = "SIGQUIT", [SIGILL] = "SIGILL",
    [SIGTRAP] = "SIGTRAP", [SIGABRT] = "SIGABRT", [SIGBUS] = "SIGBUS",   [SIGFPE] = "SIGFPE",
    [SIGKILL] = "SIGKILL", [SIGUSR1] = "SIGUSR1", [SIGSEGV] = "SIGSEGV", [SIGUSR2] = "SIGUSR2",
    [SIGPIPE] = "SIGPIPE", [SIGALRM] = "SIGALRM", [SIGTERM] = "SIGTERM", [SIGXCPU] = "SIGXCPU",
    [SIGXFSZ] = "SIGXFSZ", [SIGSYS] = "SIGSYS",
};

/* A user who turns --kill-on-bad-exit off wants the other tasks to go on. */
static bool exit_policy_is_set(const struct dead_task *task)
{
    const struct step *step = task->step;
    const char *wait = srunline_value(&step->line, &wait_seconds);

    if (!wait)
        wait = env_value(step->env, "SLURM_WAIT");
    return srunline_value(&step->line, &kill_on_bad_exit) ||
           env_get(step->env, "SLURM_KILL_BAD_EXIT") ||
           number_or(task->cluster->kill_on_bad_exit, 0) > 0 ||
           number_or(wait ? wait : task->cluster->wait_time, 0) > 0;
}

bool task_signal_may_leave_ranks_waiting(const struct dead_task *task)
{
    return task->step->tasks > 1 && step_asked_for_none(task->step) == TRI_NO &&
           !exit_policy_is_set(task);
}

static const char *node_of(const struct dead_task *task)
{
    return task->step->node_name ? task->step->node_name : "this node";
}

/* "task 3 on n2 died of SIGILL" */
static const char *what_happened(const struct dead_task *task, const struct findings *out)
{
    const size_t number = (size_t)task->signal;
    const char *name = number < COUNT_OF(signal_names) && signal_names[number]
                           ? signal_names[number]
                           : say(out, "signal %d", task->signal);
    const char *end = task->reported_by_shell ? say(out, "exited with %d, a shell's status for %s",
                                                    SHELL_SIGNAL_STATUS + task->signal, name)
                                              : say(out, "died of %s", name);

    return say(out, "task %" PRIu32 " on %s %s", task->rank, node_of(task), end);
}

static struct finding *add_warning(struct findings *out, const char *title)
{
    out->current = CHECK_TASK_SIGNAL;

    struct finding *finding = finding_add(out, ACTION_WARN, "%s", title);
    finding->action = ACTION_WARN;
    finding->about_node = true;
    return finding;
}

static const char *scancel_command(const struct dead_task *task, const struct findings *out)
{
    return say(out, "scancel %" PRIu32 ".%" PRIu32, task->step->job, task->step->id);
}

void task_signal_explain_sigill(const struct dead_task *task, struct processor processor,
                                struct findings *out)
{
    struct finding *finding =
        add_warning(out, say(out, "%s (\"Illegal instruction\")", what_happened(task, out)));

    finding->found =
        say(out, "the processor of %s is %s%s%s", node_of(task),
            processor.name ? processor.name : "unknown", processor.lacks ? ", which lacks " : "",
            processor.lacks ? processor.lacks : "");
    finding->result = "the program or one of its libraries was probably built for another "
                      "processor, as -march=native or -xHost does";
    finding->doubt = "if it fails on the machine that built it too, it has a bug instead";
    finding_cure(out, finding,
                 processor.level ? say(out, "rebuild it with -march=%s", processor.level)
                                 : say(out, "rebuild it on %s", node_of(task)));
    finding_cure(out, finding, "run it on nodes like the one that built it");
    if (task_signal_may_leave_ranks_waiting(task))
        finding_cure_if(out, finding, "if the other ranks are left waiting",
                        scancel_command(task, out));
}

static bool stack_may_have_overflowed(const struct dead_task *task,
                                      const struct survivors *survivors)
{
    return task->signal == SIGSEGV && survivors->stack_soft > 0 &&
           survivors->stack_soft != UNLIMITED &&
           survivors->stack_used >= survivors->stack_soft / DEEP_STACK_DIVISOR;
}

static const char *stack_advice(const struct survivors *survivors, const struct findings *out)
{
    const char *cure = "ask the admins to raise LimitSTACK for slurmd";

    if (survivors->stack_hard == UNLIMITED)
        cure = "run `ulimit -s unlimited` first, and give srun --propagate=STACK";
    else if (survivors->stack_hard > survivors->stack_soft)
        cure = say(out, "run `ulimit -s %" PRIu64 "` first, and give srun --propagate=STACK",
                   survivors->stack_hard / KIB);
    return say(out, "its stack may have overflowed: the limit is %s, and another rank uses %s; %s",
               size_text(out->arena, survivors->stack_soft),
               size_text(out->arena, survivors->stack_used), cure);
}

void task_signal_explain_waiting(const struct dead_task *task, const struct survivors *survivors,
                                 struct findings *out)
{
    if (survivors->tasks == 0 && !survivors->other_node)
        return;

    struct finding *finding =
        add_warning(out, say(out, "%s, and the step goes on without it", what_happened(task, out)));

    finding->found = survivors->tasks > 0
                         ? say(out, "%" PRIu32 " other task%s on %s did not end", survivors->tasks,
                               text_plural(survivors->tasks), node_of(task))
                         : say(out, "the tasks on %s did not end", survivors->other_node);
    finding->result = "ranks that need it wait until the time limit";
    if (stack_may_have_overflowed(task, survivors))
        finding->doubt = stack_advice(survivors, out);
    else if (task->signal == SIGKILL)
        finding->doubt = "the usual sender of SIGKILL is the kernel, when memory runs out";
    finding_cure(out, finding, scancel_command(task, out));
    finding_cure_if(out, finding, "to have Slurm end such a step next time",
                    cure_srun_option(out, &task->step->line, &kill_on_bad_exit, NULL));
}

/* Nothing shows before a task has died. */
static void check_task_signal(const struct facts *facts, struct findings *out)
{
    (void)facts;
    (void)out;
}

const struct check task_signal_check = {
    .id = "task-signal",
    .run = check_task_signal,
    .summary = "A rank died of an illegal instruction, or left the others waiting.",
    .when = "There are two cases, and both concern only parallel programs. In the first, a task "
            "has died of SIGILL (\"Illegal instruction\"), which usually means that the code was "
            "built for another processor.\n"
            "In the second, a task has died of another signal, and other tasks are still running 2 "
            "seconds later. They may wait for it until the time limit. This is not reported if you "
            "chose --mpi=none yourself, or if --kill-on-bad-exit or --wait is set, whether by you "
            "or in slurm.conf.",
    .action = "It explains what happened, once for the step. It never ends the step.",
    .cure = "After SIGILL, build the program for the node's processor. If ranks are left waiting, "
            "end the step with scancel, and give srun --kill-on-bad-exit next time.",
    .evidence =
        "This was tested with real Open MPI running code for another processor, with real Intel "
        "MPI after one rank was killed, and with real MPICH after one rank ran out of stack.",
};
