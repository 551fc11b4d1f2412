#include <string.h>

#include "base/env.h"
#include "base/number.h"
#include "rules/printed.h"
#include "slurm/step.h"

static uint64_t ranks_asked_for(const struct printed_line *line)
{
    static const char before[] = "to satisfy the ";
    const char *at = strstr(line->words, before);
    uint64_t ranks = 0;

    if (!at)
        return 0;
    at += strlen(before);
    return number_take(&at, &ranks) ? ranks : 0;
}

static void explain_slots(const struct facts *facts, struct findings *out)
{
    const struct printed_line *line = printed_line_of(facts, out);
    const uint64_t ranks = line ? ranks_asked_for(line) : 0;
    const uint64_t tasks = number_or(env_get(facts->step->env, "SLURM_NTASKS"), 0);
    const uint64_t cpus = number_or(env_get(facts->step->env, "SLURM_CPUS_PER_TASK"), 1);

    if (ranks == 0 || tasks >= ranks)
        return;

    struct finding *finding = printed_finding_add(line, out);
    if (tasks > 0)
        finding->title =
            say(out, "mpirun asked for %" PRIu64 " ranks, but the job has %" PRIu64 " task%s",
                ranks, tasks, text_plural(tasks));
    finding_cure(out, finding,
                 say(out, "give sbatch or salloc --ntasks=%" PRIu64 "%s", ranks,
                     cpus > 1 ? say(out,
                                    "; --cpus-per-task=%" PRIu64
                                    " is for each task's threads, and adds no slot",
                                    cpus)
                              : ""));
}

const struct check launcher_slots_check = {
    .id = "launcher-slots",
    .after_output = explain_slots,
    .summary = "mpirun wants more ranks or hosts than the job has.",
    .when = "Open MPI's mpirun starts at most one rank for each task that the job asked Slurm for, "
            "and only on the job's nodes. CPUs from --cpus-per-task do not count.",
    .action = "It explains this after the failure, from what the job has printed.",
    .cure = "Give sbatch or salloc --ntasks with the number of ranks, and give mpirun no list of "
            "hosts.",
    .evidence = "This was tested with real Open MPI 4.1.",
};
