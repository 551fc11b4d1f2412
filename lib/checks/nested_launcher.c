#include "command/command.h"
#include "program/program.h"
#include "rules/farm.h"
#include "slurm/step.h"

static void check_nested_launcher(const struct facts *facts, struct findings *out)
{
    const struct program *program = facts->program;
    const uint32_t tasks = facts->step->tasks;

    if (!program->command->is_launcher || tasks < 2 || command_only_asks(program->command) ||
        step_asked_for_none(facts->step) == TRI_YES)
        return;

    struct finding *finding = finding_add(out, ACTION_WARN, "srun starts %" PRIu32 " copies of %s",
                                          tasks, program_name(program));
    finding->found = say(out, "%s is itself a launcher", program_name(program));
    finding->result =
        result_would(out, "the whole job", say(out, "run %" PRIu32 " times over, or hang", tasks));
    finding_cure(out, finding, "remove srun and its options, in a batch script or under salloc");
    finding_cure(out, finding,
                 say(out,
                     "remove %s and its options, and give srun the --mpi that the program needs",
                     program_name(program)));
    if (!farm_is_ruled_out(facts, out))
        farm_ask(facts, out, finding, farm_choose_none(facts, out));
}

const struct check nested_launcher_check = {
    .id = "nested-launcher",
    .run = check_nested_launcher,
    .any_program = true,
    .summary = "srun starts several copies of mpirun.",
    .when = "The step has several tasks, and its command is mpirun, mpiexec or a similar launcher. "
            "Each copy starts ranks of its own, so the whole job would run several times over, or "
            "hang.",
    .action = "It warns, and changes nothing. It says nothing if you chose --mpi=none yourself, "
              "which means that each copy is a separate run.",
    .cure = "Give srun the program itself, or run mpirun from the batch script without srun.",
    .evidence = "This was tested with real Open MPI and MPICH.",
};
