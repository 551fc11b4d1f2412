#include "base/number.h"
#include "program/program.h"
#include "rules/survivors.h"
#include "slurm/dead_task.h"
#include "slurm/step.h"

enum {
    /* Ranks run the same code, so if one has used this share of its stack, another may overflow. */
    DEEP_STACK_DIVISOR = 4,
};

static const char *const signal_names[] = {
    [SIGHUP] = "SIGHUP",   [SIGINT] = "SIGINT",   [SIGQUIT] = "SIGQUIT", [SIGILL] = "SIGILL",
    [SIGTRAP] = "SIGTRAP", [SIGABRT] = "SIGABRT", [SIGBUS] = "SIGBUS",   [SIGFPE] = "SIGFPE",
    [SIGKILL] = "SIGKILL", [SIGUSR1] = "SIGUSR1", [SIGSEGV] = "SIGSEGV", [SIGUSR2] = "SIGUSR2",
    [SIGPIPE] = "SIGPIPE", [SIGALRM] = "SIGALRM", [SIGTERM] = "SIGTERM", [SIGXCPU] = "SIGXCPU",
    [SIGXFSZ] = "SIGXFSZ", [SIGSYS] = "SIGSYS",
};

/* "task 3 on n2 died of SIGILL" */
static const char *what_happened(const struct facts *facts, const struct findings *out)
{
    const size_t number = (size_t)facts->dead_task->signal;
    const char *name = number < COUNT_OF(signal_names) && signal_names[number]
                           ? signal_names[number]
                           : say(out, "signal %d", facts->dead_task->signal);
    const char *end = facts->dead_task->reported_by_shell
                          ? say(out, "exited with %d, a shell's status for %s",
                                SHELL_SIGNAL_STATUS + facts->dead_task->signal, name)
                          : say(out, "died of %s", name);

    return say(out, "task %" PRIu32 " on %s %s", facts->dead_task->rank, facts_node_name(facts),
               end);
}

static void explain_sigill(const struct facts *facts, struct findings *out)
{
    const struct processor processor = facts->node->processor;
    struct finding *finding =
        finding_add(out, ACTION_WARN, "%s (\"Illegal instruction\")", what_happened(facts, out));

    finding->found =
        say(out, "the processor of %s is %s%s%s", facts_node_name(facts),
            processor.name ? processor.name : "unknown", processor.lacks ? ", which lacks " : "",
            processor.lacks ? processor.lacks : "");
    finding->result =
        result_is(out, "the code was built for another processor, or a bug has made it trap");
    if (facts->built_for) {
        finding->found = say(out, "%s; %s was built with -march=%s", finding->found,
                             program_name(facts->program), facts->built_for);
        finding_cure(out, finding,
                     processor.level ? say(out, "rebuild it with -march=%s", processor.level)
                                     : say(out, "rebuild it on %s", facts_node_name(facts)));
        finding_cure(out, finding, "run it on nodes like the one that built it");
    } else {
        finding_cure_if(out, finding, "if it runs on the machine that built it",
                        say(out, "build it and its libraries on %s", facts_node_name(facts)));
        finding_cure_if(out, finding, "if it fails there too", "look for the bug with a debugger");
    }
    if (survivors_may_wait(facts))
        finding_cure_if(out, finding, "if the other ranks are left waiting",
                        survivors_scancel(facts, out));
}

static bool stack_may_have_overflowed(const struct facts *facts, const struct survivors *survivors)
{
    return facts->dead_task->signal == SIGSEGV && survivors->stack_soft > 0 &&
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

static void explain_waiting(const struct facts *facts, struct findings *out)
{
    struct finding *finding = survivors_finding_add(facts, out, what_happened(facts, out));

    if (finding && stack_may_have_overflowed(facts, facts->survivors))
        finding->doubt = stack_advice(facts->survivors, out);
    else if (finding && facts->dead_task->signal == SIGKILL)
        finding->doubt = "the usual sender of SIGKILL is the kernel, when memory runs out";
}

static void check_task_signal(const struct facts *facts, struct findings *out)
{
    /* A full /dev/shm is the better explanation. */
    if (facts->dead_task->signal == 0 || !facts->dead_task->is_parallel ||
        dead_task_filled_shm(facts->dead_task))
        return;
    out->wants |= WANT_CLUSTER;
    if (!facts->cluster)
        return;
    if (facts->dead_task->signal == SIGILL) {
        out->wants |= WANT_PROCESSOR;
        explain_sigill(facts, out);
    } else if (survivors_may_wait(facts)) {
        explain_waiting(facts, out);
    }
}

const struct check task_signal_check = {
    .id = "task-signal",
    .after_death = check_task_signal,
    .scope = SCOPE_NODE,
    .summary = "A rank died of an illegal instruction, or left the others waiting.",
    .when = "There are two cases, and both concern only parallel programs. In the first, a task "
            "has died of SIGILL (\"Illegal instruction\"), which comes of code that was built for "
            "another processor, or of a bug.\n"
            "In the second, a task has died of another signal, and other tasks are still running 2 "
            "seconds later. They may wait for it until the time limit. This is not reported if you "
            "chose --mpi=none yourself, or if --kill-on-bad-exit or --wait is set, whether by you "
            "or in slurm.conf.",
    .action = "It explains what happened. Each affected node among the step's first eight does so, "
              "and any other only logs it. It never ends the step.",
    .cure = "After SIGILL, build the program for the node's processor, unless it also fails where "
            "it was built. The message names an -march only if the executable records one of its "
            "own. If ranks are left waiting, "
            "end the step with scancel, and give srun --kill-on-bad-exit next time.",
    .evidence =
        "This was tested with real Open MPI running code for another processor, with real Intel "
        "MPI after one rank was killed, and with real MPICH after one rank ran out of stack.",
};
