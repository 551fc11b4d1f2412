#include "command/command.h"
#include "program/lasting.h"
#include "program/program.h"
#include "rules/farm.h"
#include "slurm/step.h"

static void report_copies(const struct facts *facts, struct findings *out, const char *launcher,
                          const char *found)
{
    const uint32_t tasks = facts->step->tasks;

    if (tasks < 2 || step_asked_for_none(facts->step) == TRI_YES)
        return;

    struct finding *finding =
        finding_add(out, ACTION_WARN, "srun starts %" PRIu32 " copies of %s", tasks, launcher);
    finding->found = found;
    finding->result =
        result_would(out, "the whole job", say(out, "run %" PRIu32 " times over, or hang", tasks));
    if (facts->lasting)
        finding->result =
            result_is(out, say(out, "the whole job runs %" PRIu32 " times over", tasks));
    finding_cure(out, finding, "remove srun and its options, in a batch script or under salloc");
    finding_cure(out, finding,
                 say(out,
                     "remove %s and its options, and give srun the --mpi that the program needs",
                     launcher));
    if (!farm_is_ruled_out(facts, out))
        farm_ask(facts, out, finding, farm_choose_none(facts, out));
}

static void check_nested_launcher(const struct facts *facts, struct findings *out)
{
    const struct program *program = facts->program;

    if (program->command->is_launcher && !command_only_asks(program->command))
        report_copies(facts, out, program_name(program),
                      say(out, "%s is itself a launcher", program_name(program)));
}

static void report_twins(const struct facts *facts, struct findings *out)
{
    if (facts->lasting->kind != LASTING_TWIN_LAUNCHERS)
        return;
    out->wants |= WANT_FARM_SIGN;
    if (!facts->farm_sign)
        report_copies(facts, out, "mpirun",
                      say(out, "%s runs %s in each task, with the same arguments and input",
                          program_name(facts->program), facts->lasting->executable));
}

const struct check nested_launcher_check = {
    .id = "nested-launcher",
    .run = check_nested_launcher,
    .when_lasting = report_twins,
    .any_program = true,
    .summary = "srun starts several copies of mpirun.",
    .when = "The step has several tasks, and its command is mpirun, mpiexec or a similar launcher. "
            "Each copy starts ranks of its own, so the whole job would run several times over, or "
            "hang.\n"
            "If a script runs the mpirun, hpccheck reports this once it has seen two tasks give it "
            "the same arguments, directory, variables and input. With one task on each node, it "
            "does so only for a script that cannot tell one task from another.",
    .action = "It warns, and changes nothing. It says nothing if you chose --mpi=none yourself, "
              "which means that each copy is a separate run.",
    .cure = "Give srun the program itself, or run mpirun from the batch script without srun.",
    .evidence = "This was tested with real Open MPI and MPICH.",
};
