/* Which program each task runs. */
#include "base/bounds.h"
#include "base/file.h"
#include "base/number.h"
#include "command/command.h"
#include "inspect/inspect.h"
#include "program/identify.h"
#include "program/program.h"
#include "slurm/multiprog.h"
#include "slurm/step.h"

_Static_assert(MAX_PROGRAMS < UINT8_MAX, "a task's program is kept in a byte");

struct program_list {
    struct arena *arena;
    struct inspection *inspection;
    /* For each program, what makes two commands the same to us. */
    struct strings keys;
};

static struct command_line command_line_of(const struct inspection *inspection, struct strings argv)
{
    const struct step *step = inspection->step;

    return (struct command_line){argv, step->env, .tasks_per_node = layout_most(&step->layout),
                                 .srun_library_path = step->srun_library_path};
}

static size_t add_program(struct program_list *list, const struct command_line *command)
{
    struct inspection *inspection = list->inspection;

    inspection->programs = arena_grow(list->arena, inspection->programs, inspection->program_count,
                                      sizeof *inspection->programs);
    inspection->programs[inspection->program_count].program =
        program_identify(list->arena, command);
    return inspection->program_count++;
}

static size_t program_of_rank(struct program_list *list, const struct multiprog *file,
                              uint32_t rank)
{
    struct arena *arena = list->arena;
    const struct step *step = list->inspection->step;
    struct command_line command = command_line_of(
        list->inspection, multiprog_argv(arena, file, rank, strings_from(step->argv, 2)));

    /* Two commands with the same name are the same program to us, unless the name is a wrapper's or
     * an interpreter's. Then the whole command is the key. */
    const char *name = command.argv.count > 0 ? command.argv.items[0] : "";
    const char *whole = strings_join(arena, command.argv, "\n");
    for (size_t i = 0; i < list->keys.count; i++)
        if (text_is(list->keys.items[i], name) || text_is(list->keys.items[i], whole) ||
            i == MAX_PROGRAMS)
            return i;
    if (list->keys.count == MAX_PROGRAMS)
        command.unknown = (struct unknown){
            UNKNOWN_LIMIT,
            text_format(arena, "the step is past the limit of %d programs", MAX_PROGRAMS)};

    const size_t index = add_program(list, &command);
    const struct program *program = list->inspection->programs[index].program;
    const bool plain = !program->unknown && program->command->argv.items == command.argv.items &&
                       !text_starts(path_base(name), "python");
    strings_add(arena, &list->keys, plain ? name : whole);
    return index;
}

static void add_multi_prog(struct program_list *list, const struct multiprog *file)
{
    struct inspection *inspection = list->inspection;
    const struct step *step = inspection->step;
    uint32_t rank = 0;

    for (uint32_t task = 0; task < step->local_tasks; task++) {
        const size_t index =
            program_of_rank(list, file, number32_or(step->ranks.items[task], UINT32_MAX));
        inspection->program_of[task] = (uint8_t)index;
        inspection->programs[index].local_tasks++;
    }
    /* The first node prints the warnings for all programs, so it must know the other nodes' too. */
    for (size_t i = 0; i < file->count && step->leads && list->keys.count < MAX_PROGRAMS; i++)
        if (multiprog_first_ranks(file, &file->lines[i], step->tasks, &rank, 1))
            program_of_rank(list, file, rank);
}

/* srun sends the file's name and then its text as the command. */
static bool read_multi_prog(struct arena *arena, const struct step *step, struct multiprog *file)
{
    const bool line_known = step->line.components > 0;

    if (step->argv.count < 2 || step->ranks.count != step->local_tasks ||
        (line_known && !srunline_value(&step->line, "--multi-prog")))
        return false;
    return multiprog_parse(arena, step->argv.items[1], file) &&
           (line_known ||
            (text_ends(step->argv.items[1], "\n") && file_exists(step->argv.items[0]) &&
             !file_is_executable(step->argv.items[0])));
}

void inspect_running_program(struct arena *arena, struct inspection *inspection,
                             struct program *program)
{
    struct multiprog *file = arena_alloc(arena, sizeof *file);

    if (!program) {
        program = program_new(arena);
        program->unknown = "it was not looked at";
        program->command->name =
            inspection->step->argv.count > 0 ? inspection->step->argv.items[0] : "";
    }
    /* The file may show that the step is a farm. */
    if (read_multi_prog(arena, inspection->step, file))
        inspection->multi_prog = file;
    inspection->programs = arena_alloc(arena, sizeof *inspection->programs);
    inspection->programs[0] = (struct step_program){program, inspection->step->local_tasks};
    inspection->program_count = 1;
}

void inspect_programs(struct arena *arena, struct inspection *inspection)
{
    const struct step *step = inspection->step;
    struct program_list list = {arena, inspection, {0}};
    struct command_line command = command_line_of(inspection, step->argv);
    struct multiprog *file = arena_alloc(arena, sizeof *file);

    command.real_program = inspection->policy.job_options.real_program;
    inspection->program_of = arena_alloc(arena, step->local_tasks);
    if (step->container)
        command.unknown = (struct unknown){
            UNKNOWN_CONTAINER,
            "the step runs in a container, and this node's files say nothing of the image's"};
    if (!command.unknown.why && !command.real_program && step->local_tasks > 0 &&
        read_multi_prog(arena, step, file)) {
        inspection->multi_prog = file;
        add_multi_prog(&list, file);
        return;
    }
    add_program(&list, &command);
    inspection->programs[0].local_tasks = step->local_tasks;
}
